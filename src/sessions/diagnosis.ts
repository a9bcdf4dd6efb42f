// The report of "Hitch: Diagnose", as Markdown that is meant to be passed on.
import type { Logbook } from '../core/logbook';
import { plural } from '../core/plural';
import type { Profile } from '../core/profile';
import { withoutCredentials } from '../core/redact';
import { harnessById } from '../harnesses';
import { userHome } from '../runtime/environment';
import type { SessionHost } from './host';
import type { ProfileChoice } from './profiles';
import { survey, type CliFinding, type Survey } from './survey';

const WARNING = [
  '**Read this before you share it.** The wire messages and the errors may hold your own text: prompts, answers, code',
  'and file names. Secrets that Hitch knows, and fields named like one, are masked. Any other secret is not.',
].join(' ');

const UNTRUSTED = 'Not checked: Hitch runs nothing in an untrusted workspace. Trust it, and diagnose again.';

/** A block of code, so that a preview of the report loads no image that an agent named. */
function block(lines: string[]): string {
  const text = lines.join('\n') || 'None.';
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}text\n${text}\n${fence}`;
}

const indented = (lines: string[]) => lines.map((line) => line.replace(/^/gm, '  '));

function cliLines(clis: CliFinding[]): string[] {
  const shared = clis[0]?.looked.filter((folder) => clis.every(({ looked }) => looked.includes(folder))) ?? [];
  return [
    ...clis.flatMap(({ name, verdict, copies, looked }) => {
      const own = looked.filter((folder) => !shared.includes(folder));
      const found = copies.length > 1 ? [`copies: ${copies.join(', ')}`] : [];
      return [`${name}: ${verdict}`, ...indented([...found, ...(own.length ? [`searched: ${own.join(', ')}`] : [])])];
    }),
    ...(shared.length > 0 ? ['', 'Searched for each of them too:', ...indented(shared)] : []),
  ];
}

const accountLines = ({ account: { harness, label, profiles }, facts }: Survey['accounts'][number]) => [
  `${harnessById(harness)?.name}, ${label}`,
  ...indented([`profiles: ${profiles.map(({ name }) => name).join(', ')}`, ...facts]),
];

/** Whatever is free text may hold a secret that the user wrote out, so only its names or its size are given. */
function describeProfile({ name, command, env, mcp, instructions, systemPrompt, ...plain }: Profile): string {
  const size = (text?: string) => text && `[${plural(text.length, 'character')}]`;
  return `${name}: ${JSON.stringify({
    ...plain,
    command: command && [command[0], ...(command.length > 1 ? [`[${plural(command.length - 1, 'argument')}]`] : [])],
    env: env && Object.keys(env),
    mcp: mcp && Object.keys(mcp),
    instructions: size(instructions),
    systemPrompt: size(systemPrompt),
  })}`;
}

const profileLines = (choice: ProfileChoice, restsUntil: number | undefined) => [
  choice.problem ? `${choice.name}: ERROR ${choice.problem.message}` : describeProfile(choice.profile),
  ...indented(restsUntil ? [`rests after a limit until ${new Date(restsUntil).toISOString()}`] : []),
];

/** The home folder's path has the user's name in it. Wire messages have it as JSON. */
function withoutHome(text: string, home: string): string {
  const folder = home.replace(/[\\/]+$/, '');
  if (!/[\\/]/.test(folder)) return text;
  const pattern = folder.replace(/[\\^$.*+?()[\]{}|]/g, (sign) => (sign === '\\' ? '\\\\{1,2}' : `\\${sign}`));
  return text.replace(new RegExp(`${pattern}(?![\\w-])`, process.platform === 'win32' ? 'gi' : 'g'), '~');
}

/** @param facts what only the editor knows, by label. The signal leaves the rest unchecked, and still gives a report. */
export async function diagnose(
  host: SessionHost,
  logbook: Logbook,
  facts: Record<string, string>,
  signal: AbortSignal,
): Promise<string> {
  const { messages, problems } = logbook.recent();
  const found = host.editor.isTrusted() ? await survey(host, signal) : undefined;
  const profiles = found?.profiles ?? (await host.profiles.checked([]));
  await Promise.all(profiles.map(({ name }) => host.profiles.learnSecrets(name)));

  const versions = {
    ...facts,
    Node: process.versions.node,
    Git: found?.git ?? 'not checked',
    Workspace: found ? 'trusted' : 'untrusted',
  };
  const sections = {
    'Versions and settings': block(Object.entries(versions).map(([label, value]) => `${label}: ${value}`)),
    'Agent CLIs': found ? block(cliLines(found.clis)) : UNTRUSTED,
    'Sign-in': found ? block(found.accounts.flatMap(accountLines)) : UNTRUSTED,
    Profiles: block(profiles.flatMap((choice) => profileLines(choice, host.rests.until(choice.name)))),
    'Last warnings and errors': block(problems),
    'Last wire messages': block(messages),
  };
  const body = Object.entries(sections).map(([title, text]) => `## ${title}\n\n${text}`);
  const report = ['# Hitch diagnosis', WARNING, ...body].join('\n\n');
  return `${withoutHome(withoutCredentials(host.redactor.text(report)), userHome(host.harnesses.env))}\n`;
}
