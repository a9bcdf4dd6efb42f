// Small conversions from data to the words on the page.
import type { Failure } from '../core/failure';
import { plural } from '../core/plural';
import { describeTime } from '../core/wording';
import { screenOf } from './rows/terminal';

/** The text of output as it is drawn. */
export const plainOutput = (output: string): string =>
  screenOf(output)
    .map(({ text }) => text)
    .join('\n');

export function describeDuration(ms: number): string {
  if (ms < 9950) return `${(ms / 1000).toFixed(1)}s`;
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds}s`;
  return minutes < 60 ? `${minutes}m ${seconds % 60}s` : `${Math.floor(minutes / 60)}h ${minutes % 60}m`;
}

/** Such as "Resets in 2h 5m, at 17:30". The day is named unless it is today. */
export function describeReset(at: number, now: number): string {
  const minutes = Math.ceil((at - now) / 60_000);
  const hours = Math.floor(minutes / 60);
  const wait = hours >= 48 ? plural(Math.round(hours / 24), 'day') : `${hours > 0 ? `${hours}h ` : ''}${minutes % 60}m`;
  return `Resets in ${wait}, at ${describeTime(at, now)}`;
}

/** Like a stopwatch: "0:07", "4:32", "2:05:00". */
export function describeTimeLeft(ms: number): string {
  const seconds = Math.max(0, Math.ceil(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  const padded = (part: number) => `${part}`.padStart(2, '0');
  return `${hours > 0 ? `${hours}:${padded(minutes)}` : minutes}:${padded(seconds % 60)}`;
}

/** What a crashed program printed last follows the first line of the message. */
export function partsOfFailure({ kind, message }: Failure): { message: string; output?: string } {
  const cut = kind === 'crashed' ? message.indexOf('\n') : -1;
  return cut === -1 ? { message } : { message: message.slice(0, cut), output: plainOutput(message.slice(cut + 1)) };
}

export function describeBytes(bytes: number): string {
  return bytes < 2 ** 20 ? `${Math.ceil(bytes / 1024)} KB` : `${(bytes / 2 ** 20).toFixed(1)} MB`;
}

/** The start of a text on one line, short enough to lay out cheaply whatever the text's size. */
export const oneLine = (text: string): string => text.slice(0, 300).replace(/\s+/g, ' ').trim();
