// What an agent needs to write a commit message. It cannot look at the repository, so all of it is in the prompt.
import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Git } from '../../changes/git';
import { plural } from '../../core/plural';

/** About 15,000 tokens. */
const MAX_DIFF = 60_000;
const MAX_FILES = 200;
const MAX_NEW_BYTES = 2 ** 20;
const EXAMPLES = 10;
const MAX_EXAMPLE = 600;

/** `git diff` would write the index that it refreshes, whatever GIT_OPTIONAL_LOCKS says. */
const DIFF = [
  ...['-c', 'diff.autoRefreshIndex=false', '-c', 'core.quotePath=false', '-c', 'core.bigFileThreshold=1m'],
  ...['diff', '--no-color', '--no-ext-diff', '--no-textconv', '--find-renames'],
];

const cut = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}\n… cut short\n` : text;

export const hasChanges = async (git: Git, root: string): Promise<boolean> =>
  (await git.query(root, ['status', '--porcelain', '--untracked-files=normal'])) !== '';

async function newFile(root: string, name: string): Promise<string> {
  const path = join(root, name);
  // A link may lead anywhere.
  const stats = await lstat(path).catch(() => undefined);
  const bytes = stats?.isFile() && stats.size <= MAX_NEW_BYTES && (await readFile(path).catch(() => undefined));
  return `New file ${name}\n${bytes && !bytes.includes(0) ? `${cut(bytes.toString(), MAX_DIFF)}\n` : ''}`;
}

/** The small files stay whole, and the large ones share the rest, so that a lock file cannot crowd out the others. */
function fit(files: string[]): string {
  const bySize = files.map(({ length }) => length).sort((a, b) => a - b);
  let [room, share] = [MAX_DIFF, MAX_DIFF];
  for (const [index, size] of bySize.entries()) {
    share = Math.floor(room / (bySize.length - index));
    if (size > share) break;
    room -= size;
  }
  return files.map((file) => cut(file, share)).join('');
}

/** The staged changes, or else all. */
async function changesIn(git: Git, root: string): Promise<string> {
  const staged = await git.query(root, [...DIFF, '--cached']);
  const patches = (staged || (await git.query(root, DIFF))).split(/^(?=diff --(?:git|cc) )/m).filter(Boolean);
  const listed = staged ? '' : await git.query(root, ['ls-files', '--others', '--exclude-standard', '-z']);
  const untracked = listed.split('\0').filter(Boolean);
  const files = patches.slice(0, MAX_FILES);
  for (const name of untracked.slice(0, MAX_FILES - files.length)) files.push(await newFile(root, name));
  if (files.length === 0) throw new Error('Git shows no changes that could be committed. Stage some first.');
  const more = patches.length + untracked.length - files.length;
  return fit(files) + (more > 0 ? `… and ${plural(more, 'more file')}\n` : '');
}

/** @param typed what the user has in the message box */
export async function commitPrompt(git: Git, root: string, typed: string): Promise<string> {
  const log = ['log', `-${EXAMPLES}`, '--no-merges', '--no-show-signature', '-z', '--format=%B'];
  const [changes, history] = await Promise.all([changesIn(git, root), git.query(root, log)]);
  const examples = history.split('\0').flatMap((message) => cut(message.trim(), MAX_EXAMPLE) || []);
  return [
    'Write a commit message for the changes below. Use no tool and ask nothing: the repository is not here.',
    examples.length > 0
      ? `Follow the style and the language of the recent commits:\n<recent>\n${examples.join('\n---\n')}\n</recent>`
      : 'Give it a short subject in the imperative, and a body only if the reason needs one.',
    ...(typed.trim()
      ? [
          `The user has typed this. Heed it, but do not repeat it, as it stays below your message:\n<typed>\n${cut(typed, MAX_DIFF)}\n</typed>`,
        ]
      : []),
    `<changes>\n${changes}</changes>`,
    'Answer with the message alone, between <message> and </message>.',
  ].join('\n\n');
}

/** Models put words of their own, or a code fence, around what was asked for. */
export function messageIn(answer: string): string {
  const inner = (/<message>([^]*)<\/message>/.exec(answer)?.[1] ?? answer).trim();
  return (/^```.*\r?\n([^]*)```$/.exec(inner)?.[1] ?? inner).trim();
}
