// A file for each race. Only the window that runs a race writes it until it has ended.
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Profile } from '../../core/profile';
import { RACE_FORMAT, raceSchema, type Entry, type RaceRecord } from '../../core/race';
import { MASK, withoutCredentials, type Redactor } from '../../core/redact';
import { isOver, ranked } from '../../core/standings';
import { isRunning } from '../../runtime/process';

const SENSITIVE = /key|token|secret|passw|credential|authorization|cookie/i;

/** Results get passed around, and a user may have written a key as plain text. */
export function exactProfile(profile: Profile): Entry['profile'] {
  const mask = (key: string, value: unknown) => {
    if (typeof value !== 'string') return value;
    // { "secret": "name" } holds a name.
    return key !== 'secret' && key !== 'keyPath' && SENSITIVE.test(key) ? MASK : withoutCredentials(value);
  };
  return JSON.parse(JSON.stringify(profile, mask)) as Entry['profile'];
}

export const toJson = (record: RaceRecord, redactor: Redactor): string =>
  `${JSON.stringify(redactor.value(record), undefined, 2)}\n`;

export function writeRace(file: string, record: RaceRecord, redactor: Redactor): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeFileAtomic.sync(file, toJson(record, redactor), { fsync: false, mode: 0o600 });
}

/** One whose window has gone is ranked as it stood. @throws if it is damaged, or a newer Hitch has written it */
export function readRace(file: string): RaceRecord {
  const stored = JSON.parse(readFileSync(file, 'utf8')) as { version?: unknown } | null;
  if (Number(stored?.version) > RACE_FORMAT.version) throw new Error('a newer version of Hitch has written it');
  const record = raceSchema.parse(stored);
  if (record.endedAt !== undefined || (record.pid !== process.pid && isRunning(record.pid ?? 0))) return record;
  const entries = record.entries.map((entry): Entry => (isOver(entry) ? entry : { ...entry, state: 'interrupted' }));
  return { ...record, entries: ranked({ ...record, entries }), endedAt: record.startedAt, pid: undefined };
}
