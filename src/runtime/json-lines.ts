// One JSON value on each line, from a program that may also print other things: a wrapper's banner, a warning.
import { stripVTControlCharacters } from 'node:util';
import type { Event } from '../core/events';
import { messageOf } from '../core/failure';
import { quoted, type Log } from '../core/log';
import { MAX_LINE_BYTES, readLines, TOO_LONG, type ReadOptions } from './lines';
import type { RunningProcess } from './process';
import { rationed } from './ration';

const LOGGED_LENGTH = 2000;
/** How much may wait for a program that does not read. To stop reading from it instead could block both sides. */
const MAX_UNREAD = { messages: 10_000, characters: 2 * MAX_LINE_BYTES };

export interface JsonLinesOptions extends Pick<ReadOptions, 'ready'> {
  onValue: (value: object) => void;
  emit: (event: Event) => void;
  log: Log;
}

/**
 * Passes on each JSON object or array, and logs other lines. An oversized line ends the program, since it may be
 * a request that would wait for ever.
 *
 * @returns the `emit` to use from now on. It sees the turns go by, so that the user gets at most one warning in
 * each; a stray line between turns is reported in the next.
 */
export function readJsonLines(child: RunningProcess, options: JsonLinesOptions): (event: Event) => void {
  const { onValue, emit, log, ready } = options;
  const note = rationed(log, child.name);
  let turn: 'none' | 'clean' | 'warned' = 'none';
  let unreported = false;

  function report(): void {
    unreported = turn === 'none';
    if (turn !== 'clean') return;
    turn = 'warned';
    const text = `${child.name} printed a line that is not JSON. Hitch passed over it; the log has the line.`;
    emit({ type: 'notice', level: 'warning', text });
  }

  void readLines(child.stdout, {
    ready,
    onLine(line) {
      if (!line.trim()) return;
      const value = parse(line);
      if (!value) {
        note('warn', `${child.name} printed a line that is not JSON: ${quoted(log, excerpt(line))}`);
        report();
        return;
      }
      child.tap('received', value);
      try {
        onValue(value);
      } catch (error) {
        note('error', `Could not handle a message from ${child.name}: ${messageOf(error)}`);
      }
    },
    onTooLong: () => child.abandon(TOO_LONG),
  });

  return (event) => {
    if (event.type === 'turn-start') turn = 'clean';
    else if (event.type === 'turn-end' || event.type === 'closed') turn = 'none';
    emit(event);
    if (event.type === 'turn-start' && unreported) report();
  };
}

const unread = new WeakMap<RunningProcess, number>();

export function writeJsonLine(child: RunningProcess, value: object): void {
  if (!child.stdin.writable) return;
  const count = (more: number) => void unread.set(child, (unread.get(child) ?? 0) + more);
  if ((unread.get(child) ?? 0) >= MAX_UNREAD.messages || child.stdin.writableLength > MAX_UNREAD.characters) {
    return child.abandon('was stopped because it no longer reads what Hitch sends');
  }
  child.tap('sent', value);
  count(1);
  child.stdin.write(`${JSON.stringify(value)}\n`, () => count(-1));
}

function parse(line: string): object | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === 'object' && value !== null ? value : undefined;
  } catch {
    return undefined;
  }
}

const excerpt = (line: string) => stripVTControlCharacters(line.slice(0, LOGGED_LENGTH));
