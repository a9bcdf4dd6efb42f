// What the board shows.
import type { BoardState, FormState, RacePlan, RaceView } from '../../core/board';
import { plural } from '../../core/plural';
import type { RaceRecord } from '../../core/race';
import { isOver, ranked, tallies } from '../../core/standings';
import { titleOf } from '../../core/wording';
import { harnessById } from '../../harnesses';
import { suggestChecks } from '../../sessions/suggest-check';
import type { Hitch } from '../hitch';
import type { Pending } from '../pending';
import { settings } from '../settings';
import { ageOf } from '../words';

const MAX_LISTED = 30;

/** Such as "codex won". */
export function outcomeOf({ entries, endedAt }: RaceRecord): string {
  if (endedAt === undefined) return `${entries.filter(isOver).length} of ${plural(entries.length, 'agent')} done`;
  const winner = entries.find(({ won }) => won);
  return winner ? `${winner.name} won` : 'no winner';
}

export function viewOf({ races, sessions }: Hitch, pending: Pending, record: RaceRecord): RaceView {
  const { id, prompt, verify, judge, startedAt, endedAt } = record;
  const race = races.running(id);
  const entries = (endedAt === undefined ? ranked(record) : record.entries).map((entry) => {
    const session = sessions.get(entry.session);
    return { ...entry, phase: session?.phase, pending: pending.of(session).length };
  });
  const stage = endedAt === undefined ? (race?.stage ?? 'elsewhere') : 'ended';
  return { id, prompt, verify, judge, startedAt, stage, copied: race?.copied ?? 0, entries };
}

export function historyOf({ races }: Hitch): Pick<BoardState, 'tallies' | 'races'> {
  const all = races.list();
  const line = (race: RaceRecord) => {
    return { id: race.id, title: titleOf(race.prompt), outcome: `${outcomeOf(race)} · ${ageOf(race.startedAt)}` };
  };
  return { tallies: tallies(all), races: all.slice(0, MAX_LISTED).map(line) };
}

/** @param like a race to run again. Without it, the last one gives the profiles. */
export async function formOf({ host, races }: Hitch, folder: string, like?: RaceRecord): Promise<FormState> {
  const choices = await host.profiles.checked(await host.profiles.agents());
  const profiles = choices.map((choice) => {
    const model = choice.problem ? undefined : choice.profile.model;
    const detail = [harnessById(choice.harness ?? '')?.name, model].filter(Boolean).join(' · ');
    return { name: choice.name, detail, problem: choice.problem?.message };
  });
  const isFit = (wanted: string) => profiles.some(({ name, problem }) => name === wanted && !problem);
  const suggestions = suggestChecks(folder).map(({ command }) => command);
  const { judge, atOnce } = settings.race();
  const initial: RacePlan = {
    prompt: like?.prompt ?? '',
    profiles: ((like ?? races.list()[0])?.entries.map(({ profile }) => profile.name) ?? []).filter(isFit),
    verify: like ? (like.verify?.command ?? '') : settings.checkCommand(folder) || (suggestions[0] ?? ''),
    judge: [like ? like.judge?.profile : judge].find((name) => name && isFit(name)) ?? '',
    atOnce,
  };
  return { initial, profiles, suggestions };
}
