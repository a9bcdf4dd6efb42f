// What an agent needs to write a commit message. It cannot look at the repository, so all of it is in the prompt.
import type { Git } from '../../changes/git';
import { realPath } from '../../runtime/paths';
import { uncommittedDiff } from '../../sessions/git-diff';

/** About 15,000 tokens. */
const MAX_DIFF = 60_000;
const EXAMPLES = 10;
const MAX_EXAMPLE = 600;

const cut = (text: string, length: number) =>
  text.length > length ? `${text.slice(0, length).toWellFormed()}\n… cut short\n` : text;

export const hasChanges = async (git: Git, root: string): Promise<boolean> =>
  (await git.query(root, ['status', '--porcelain', '--untracked-files=normal'])) !== '';

/** The staged changes, or else all. */
async function changesIn(git: Git, root: string): Promise<string> {
  const read = (staged: boolean) => uncommittedDiff(git, realPath(root), { staged, inner: false, room: MAX_DIFF });
  const patch = (await read(true)) || (await read(false));
  if (!patch) throw new Error('Git shows no changes that could be committed in this repository. Stage some first.');
  return patch;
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
