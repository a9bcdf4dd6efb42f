// The commands for races. Each takes a row of the Sessions view, else the race on the board, else asks.
import { commands, window, workspace } from 'vscode';
import { inCopy } from '../../changes/copies/layout';
import { statFile } from '../../changes/disk';
import { plural } from '../../core/plural';
import type { RaceRecord } from '../../core/race';
import { titleOf } from '../../core/wording';
import { toJson } from '../../sessions/races/store';
import type { Session } from '../../sessions/session';
import { MAX_REVIEWED } from '../change-diffs';
import type { Parts } from '../parts';
import { sessionIn, unappliedIn } from '../session-commands';
import { uriOf } from '../uris';
import { ageOf, busy, say } from '../words';
import { outcomeOf } from './state';

function raceIn({ hitch }: Parts, argument: unknown): RaceRecord | undefined {
  const id = typeof argument === 'object' && argument !== null && 'race' in argument ? argument.race : undefined;
  return typeof id === 'string' ? hitch.races.get(id) : undefined;
}

async function pickRace({ hitch }: Parts): Promise<RaceRecord | undefined> {
  await hitch.reload();
  const items = hitch.races.list().map((race) => {
    return { label: titleOf(race.prompt), description: `${outcomeOf(race)} · ${ageOf(race.startedAt)}`, race };
  });
  if (items.length === 0)
    void window.showInformationMessage('This workspace has no races yet. "Hitch: Race Agents" starts one.');
  return (items.length > 1 ? await window.showQuickPick(items, { placeHolder: 'Choose a race' }) : items[0])?.race;
}

const onRace =
  (act: (parts: Parts, race: RaceRecord) => Promise<unknown>) => async (parts: Parts, argument: unknown) => {
    const race = raceIn(parts, argument) ?? parts.hitch.races.get(parts.board.shown) ?? (await pickRace(parts));
    if (race) await act(parts, race);
  };

async function confirm(parts: Parts, race: RaceRecord, question: string, results: string, verb: string) {
  const { sessions } = parts.hitch;
  const unapplied = await unappliedIn(sessions.allUnder(race.id));
  const loses = (entry: string) =>
    unapplied.some((each) => each.id === entry || sessions.allUnder(entry).includes(each));
  const names = race.entries.flatMap(({ session, name }) => (loses(session) ? name : []));
  const detail = [
    race.endedAt === undefined && 'The race will be stopped.',
    names.length > 0 && `The work of ${names.join(', ')} has not been applied, and will be lost.`,
    `No file in your workspace changes. ${results}`,
  ];
  return window.showWarningMessage(question, { modal: true, detail: detail.filter(Boolean).join(' ') }, verb);
}

/** Each file that either has changed, as the two have left it. */
async function compareEntries(parts: Parts, ...ids: unknown[]): Promise<void> {
  const { sessions, races } = parts.hitch;
  const [left, right] = ids.map((id) => sessionIn(parts, id));
  if (!left?.copy || !right?.copy) throw new Error('Choose two entries on the race board to compare them.');
  const changed = await Promise.all([left, right].map(({ changes }) => changes.list({ kept: true })));
  const origins = [...new Set(changed.flat().map(({ path }) => sessions.originOf(path)))].sort();
  const sideOf = ({ copy }: Session, origin: string) => {
    const path = copy && inCopy(copy.layout, origin);
    return path && statFile(path) ? uriOf(path) : undefined;
  };
  const rows = origins
    .map((origin) => [uriOf(origin), sideOf(left, origin), sideOf(right, origin)])
    .filter(([, a, b]) => a ?? b);
  if (rows.length === 0) return void window.showInformationMessage('These two entries do not differ.');
  const nameOf = ({ id, summary, title }: Session) =>
    races.get(summary.parent)?.entries.find(({ session }) => session === id)?.name ?? title;
  await commands.executeCommand('vscode.changes', `${nameOf(left)} ↔ ${nameOf(right)}`, rows.slice(0, MAX_REVIEWED));
  if (rows.length > MAX_REVIEWED) say(`showing ${MAX_REVIEWED} of ${plural(rows.length, 'file')}`);
}

export const races = {
  race: (parts: Parts, argument: unknown) => parts.board.showForm(raceIn(parts, argument)),
  compareEntries,

  async showRace(parts: Parts, argument: unknown): Promise<void> {
    const race = raceIn(parts, argument) ?? (await pickRace(parts));
    if (race) parts.board.show(race.id);
  },

  stopRace: onRace(async ({ hitch }, { id }) => {
    const race = hitch.races.running(id);
    await (race ? race.stop() : say('this race is not running in this window'));
  }),

  exportRace: onRace(async ({ hitch }, race) => {
    const content = toJson(race, hitch.host.redactor);
    await window.showTextDocument(await workspace.openTextDocument({ language: 'json', content }));
  }),

  discardRace: onRace(async (parts, race) => {
    const question = `Remove the sessions and copies of the race "${titleOf(race.prompt)}"?`;
    if (!(await confirm(parts, race, question, 'The results stay.', 'Remove'))) return;
    await busy('removing copies', parts.hitch.races.discard(race.id));
  }),

  deleteRace: onRace(async (parts, race) => {
    const question = `Delete the race "${titleOf(race.prompt)}"?`;
    if (!(await confirm(parts, race, question, 'Its results no longer count in the table of profiles.', 'Delete')))
      return;
    await busy('deleting the race', parts.hitch.races.delete(race.id));
  }),
};
