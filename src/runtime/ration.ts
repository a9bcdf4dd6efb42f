// The editor's log takes lines faster than it writes them, so a program that floods it would fill memory and disk.
import type { Level, Log } from '../core/log';

const PERIOD_MS = 10_000;
const PER_PERIOD = { lines: 1000, characters: 1_000_000 };

/** For what one program makes Hitch log. Past its ration, lines are left out until the next period. */
export function rationed(log: Log, name: string): (level: Level, line: string) => void {
  let period = { ends: 0, lines: 0, characters: 0, noted: false };
  return (level, line) => {
    const now = performance.now();
    if (now >= period.ends) period = { ends: now + PERIOD_MS, lines: 0, characters: 0, noted: false };
    if (period.lines++ < PER_PERIOD.lines && period.characters < PER_PERIOD.characters) {
      period.characters += line.length;
      log[level](line);
    } else if (!period.noted) {
      period.noted = true;
      log.warn(`${name} prints too much for the log. Up to ${PERIOD_MS / 1000} s of it are left out.`);
    }
  };
}
