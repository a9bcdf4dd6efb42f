// Who stands where in a race and why, and how each profile has done over many.
import { describeVerdict } from './check';
import { plural } from './plural';
import type { Entry, RaceRecord } from './race';

export const ENTRIES = { least: 2, most: 8 };

export const isOver = ({ state }: Entry): boolean => state !== 'waiting' && state !== 'running';

/** All that the model read and wrote. Nothing if the harness reports none of it. */
export function tokensOf({ usage = {} }: Entry): number | undefined {
  const known = [usage.input, usage.cacheRead, usage.cacheWrite, usage.output].filter((each) => each !== undefined);
  return known.length > 0 ? known.reduce((sum, each) => sum + each) : undefined;
}

/** The best first. Only the first two can win, and the second only where there is no check. */
const TIERS = ['verified', 'unchecked', 'failing', 'broken', 'unchanged', 'unfinished'] as const;

function tierOf(entry: Entry): (typeof TIERS)[number] {
  if (!isOver(entry)) return 'unfinished';
  if (entry.files === 0) return 'unchanged';
  if (entry.state !== 'completed') return 'broken';
  return entry.verdict === 'passed' ? 'verified' : entry.verdict === 'failed' ? 'failing' : 'unchecked';
}

export const isVerified = (entry: Entry): boolean => tierOf(entry) === 'verified';

const canWin = (entry: Entry, checked: boolean) => tierOf(entry) === (checked ? 'verified' : 'unchecked');
const linesOf = ({ added, removed }: Entry) => added + removed;

/** In order of weight. The lower value is the better, and `behind` says why an entry with the higher one is not. */
const CRITERIA: { of(entry: Entry): number; behind?(entry: Entry, ahead: Entry): string }[] = [
  { of: (entry) => TIERS.indexOf(tierOf(entry)) },
  { of: ({ testsTouched }) => Math.min(testsTouched.length, 1), behind: () => 'it changed tests' },
  { of: ({ judged }) => judged?.place ?? 0, behind: () => 'the judge preferred that one' },
  { of: ({ repairs = 0 }) => repairs, behind: () => 'it needed more repairs' },
  { of: linesOf, behind: (entry, ahead) => `it changed more lines (${linesOf(entry)} to ${linesOf(ahead)})` },
  { of: ({ durationMs = 0 }) => durationMs, behind: () => 'it took longer' },
];

const decisive = (a: Entry, b: Entry) =>
  isOver(a) || isOver(b) ? CRITERIA.find((criterion) => criterion.of(a) !== criterion.of(b)) : undefined;

function standing(entry: Entry): string {
  const { state, verdict, repairs = 0, error } = entry;
  const broke = { failed: `Failed (${error?.kind})`, stopped: 'Stopped', interrupted: 'Interrupted' };
  if (state in broke) {
    return `${broke[state as keyof typeof broke]} ${entry.files > 0 ? 'with its work unfinished' : 'before it changed anything'}.`;
  }
  if (entry.files === 0) return 'Changed nothing, so it cannot win.';
  if (!verdict) return `Changed ${plural(entry.files, 'file')}, with no check to prove it.`;
  if (verdict === 'passed' && repairs === 0) return 'Verified at the first try.';
  return `${describeVerdict({ verdict, repairs })}.`;
}

/** Best first. Those that are not over come last, in their own order and without a rank. */
export function ranked({ entries, verify }: Pick<RaceRecord, 'entries' | 'verify'>): Entry[] {
  const sorted = entries.toSorted((a, b) => {
    const criterion = decisive(a, b);
    return criterion ? criterion.of(a) - criterion.of(b) : 0;
  });
  return sorted.map((entry, at) => {
    if (!isOver(entry)) return entry;
    const ahead = sorted[at - 1];
    const criterion = ahead && entry.files > 0 && decisive(entry, ahead);
    const behind = criterion && criterion.behind && `Behind ${ahead.name}, because ${criterion.behind(entry, ahead)}.`;
    const won = at === 0 && canWin(entry, verify !== undefined);
    return { ...entry, rank: at + 1, why: [standing(entry), behind].filter(Boolean).join(' '), won };
  });
}

/** The entries that could win, and that the facts do not tell from the first. Empty unless there are several. */
export function tiedForFirst(race: Pick<RaceRecord, 'entries' | 'verify'>): Entry[] {
  const able = race.entries.filter((entry) => canWin(entry, race.verify !== undefined));
  const clean = able.filter(({ testsTouched }) => testsTouched.length === 0);
  const tied = clean.length > 0 ? clean : able;
  return tied.length > 1 ? tied : [];
}

/** One profile's entries in races that have ended. A median is of those that report the figure. */
export interface Tally {
  profile: string;
  entries: number;
  wins: number;
  /** Of `checked`, the entries in races that had a check. */
  verified: number;
  checked: number;
  applied: number;
  durationMs?: number;
  tokens?: number;
  costUsd?: number;
}

function median(values: (number | undefined)[]): number | undefined {
  const known = values.filter((value) => value !== undefined).sort((a, b) => a - b);
  const [low, high] = [known[Math.floor((known.length - 1) / 2)], known[Math.floor(known.length / 2)]];
  return low === undefined || high === undefined ? undefined : (low + high) / 2;
}

/** Most wins first. An entry that the user or a closing window cut short says nothing about its profile. */
export function tallies(races: RaceRecord[]): Tally[] {
  const counted = races
    .filter(({ endedAt }) => endedAt !== undefined)
    .flatMap(({ entries, verify }) => entries.map((entry) => ({ ...entry, checked: verify !== undefined })))
    .filter(({ state }) => state === 'completed' || state === 'failed');
  const rows = [...Map.groupBy(counted, ({ profile }) => profile.name)].map(([profile, entries]): Tally => {
    const finished = entries.filter(({ state }) => state === 'completed');
    return {
      profile,
      entries: entries.length,
      wins: entries.filter(({ won }) => won).length,
      verified: entries.filter(isVerified).length,
      checked: entries.filter(({ checked }) => checked).length,
      applied: entries.filter(({ applied }) => applied).length,
      durationMs: median(finished.map(({ durationMs }) => durationMs)),
      tokens: median(finished.map(tokensOf)),
      costUsd: median(finished.map(({ usage }) => usage?.costUsd)),
    };
  });
  return rows.sort((a, b) => b.wins - a.wins || b.verified - a.verified || a.profile.localeCompare(b.profile));
}
