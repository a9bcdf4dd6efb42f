// One JSON value on each line, from a program that may also print other things: a wrapper's banner, a warning.
import { stripVTControlCharacters } from 'node:util';
import type { Event } from '../core/events';
import { messageOf } from '../core/failure';
import { quoted, type Log } from '../core/log';
import { MAX_LINE_BYTES, splitLines } from './lines';
import type { RunningProcess } from './process';

const LOGGED_LENGTH = 2000;

export interface JsonLinesOptions {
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
export function readJsonLines(child: RunningProcess, { onValue, emit, log }: JsonLinesOptions): (event: Event) => void {
  let turn: 'none' | 'clean' | 'warned' = 'none';
  let unreported = false;

  function report(): void {
    unreported = turn === 'none';
    if (turn !== 'clean') return;
    turn = 'warned';
    const text = `${child.name} printed a line that is not JSON. Hitch passed over it; the log has the line.`;
    emit({ type: 'notice', level: 'warning', text });
  }

  const lines = splitLines({
    onLine(line) {
      if (!line.trim()) return;
      const value = parse(line);
      if (!value) {
        log.warn(`${child.name} printed a line that is not JSON: ${quoted(log, excerpt(line))}`);
        report();
        return;
      }
      child.tap('received', value);
      try {
        onValue(value);
      } catch (error) {
        log.error(`Could not handle a message from ${child.name}: ${messageOf(error)}`);
      }
    },
    onTooLong: () => child.abandon(`was stopped because it sent a message of over ${MAX_LINE_BYTES / 2 ** 20} MB`),
  });
  child.stdout.on('data', (chunk: Buffer) => lines.push(chunk)).on('end', () => lines.end());

  return (event) => {
    if (event.type === 'turn-start') turn = 'clean';
    else if (event.type === 'turn-end' || event.type === 'closed') turn = 'none';
    emit(event);
    if (event.type === 'turn-start' && unreported) report();
  };
}

export function writeJsonLine(child: RunningProcess, value: object): void {
  if (!child.stdin.writable) return;
  child.tap('sent', value);
  child.stdin.write(`${JSON.stringify(value)}\n`);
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
