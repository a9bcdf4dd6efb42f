// The lists of profiles: for the next prompt, and for going on with a turn that met a limit.
import { commands, QuickPickItemKind } from 'vscode';
import { MODE_TEXT } from '../core/mode';
import { describeTime } from '../core/wording';
import { harnessById } from '../harnesses';
import type { ProfileChoice } from '../sessions/profiles';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';
import { mark, pick, type Choice } from './prompts';

type Row = Choice<string> & { command?: true };

const SET_UP: Row[] = [
  { label: '', kind: QuickPickItemKind.Separator, value: '' },
  { label: '$(add) New Profile…', value: 'hitch.newProfile', command: true },
  { label: '$(gear) Edit Profiles…', value: 'hitch.editProfiles', command: true },
];

function rowOf({ host }: Hitch, choice: ProfileChoice, current: boolean, more?: string): Row {
  const base = { label: choice.name, value: choice.name };
  if (choice.problem) return { ...base, description: mark(current), detail: `$(warning) ${choice.problem.message}` };
  const { harness, account, model } = choice.profile;
  const until = host.rests.until(choice.name);
  return {
    ...base,
    description: mark(current, [harnessById(harness)?.name, account, model, more].filter(Boolean).join(' · ')),
    ...(until && { detail: `$(watch) Rests after a limit until ${describeTime(until)}. Choose it to try it now` }),
  };
}

async function pickRow(hitch: Hitch, placeholder: string, rows: () => Promise<Row[]>, active?: string) {
  const picked = await pick({ placeholder, load: async () => [...(await rows()), ...SET_UP], active });
  if (!picked) return undefined;
  if ('command' in picked) return void (await commands.executeCommand(picked.value, true));
  hitch.host.rests.wake(picked.value);
  return picked.value;
}

/** Resolves to the name of a profile, which no longer rests. */
export function pickProfile(hitch: Hitch, session: Session, choices: () => Promise<ProfileChoice[]>) {
  const current = session.settings.profile;
  const begun = session.journal.transcript.items.some(({ kind }) => kind === 'prompt');
  const placeholder = begun ? 'Choose the agent that goes on with this conversation' : 'Choose the agent';
  const rows = async () => (await choices()).map((choice) => rowOf(hitch, choice, choice.name === current));
  return pickRow(hitch, placeholder, rows, current || undefined);
}

/** The author's own profile comes last. */
export function pickReviewer(hitch: Hitch, { settings }: Session) {
  const { profiles } = hitch.host;
  const rank = ({ name, problem }: ProfileChoice) => (problem ? 2 : name === settings.profile ? 1 : 0);
  const rows = async () =>
    (await profiles.checked(await profiles.agents()))
      .sort((a, b) => rank(a) - rank(b))
      .map((choice) => rowOf(hitch, choice, false, choice.name === settings.profile ? 'the author' : undefined));
  return pickRow(hitch, 'Choose the agent that gives its opinion. It can read, but not change anything', rows);
}

/** Like `pickProfile`, without the one that met the limit, and with those first that can take over now. */
export function pickSuccessor(hitch: Hitch, session: Session) {
  const { profiles, rests } = hitch.host;
  const limited = session.journal.transcript.items.findLast((item) => item.kind === 'end')?.profile;
  const rank = ({ name, problem }: ProfileChoice) => (problem ? 2 : rests.until(name) ? 1 : 0);
  // The turn goes on at once, so the user must see here what it may do without asking.
  const modeOf = (choice: ProfileChoice) =>
    choice.problem ? undefined : `${MODE_TEXT[session.settings.mode ?? choice.profile.mode].label} mode`;
  const rows = async () =>
    (await profiles.checked(await profiles.agents()))
      .filter(({ name }) => name !== limited)
      .sort((a, b) => rank(a) - rank(b))
      .map((choice) => rowOf(hitch, choice, false, modeOf(choice)));
  return pickRow(hitch, 'Choose the agent that takes over. It is told what is already done', rows);
}
