// Work that an agent has left in a copy's history and not in its files, where no review shows it.
import type { CopyLayout } from '../../core/journal';
import type { Git } from '../git';

const FORMAT = '--format=%(objectname) %(refname:short)';
const linesOf = (text: string) => text.split('\n').filter(Boolean);

/** The branches, tags and stash that hold a commit which is not checked out, each as its commit and its name. */
export async function unmergedIn(git: Git, folder: string): Promise<string[]> {
  const unmerged = (await git.query(folder, ['rev-parse', '--quiet', '--verify', 'HEAD'])) ? ['--no-merged=HEAD'] : [];
  return linesOf(await git.query(folder, ['for-each-ref', FORMAT, ...unmerged]));
}

/** The names of those whose commit the user's repository lacks. */
async function unknownIn(git: Git, origin: string, unmerged: string[]): Promise<string[]> {
  if (unmerged.length === 0) return [];
  const known = new Set(linesOf(await git.query(origin, ['for-each-ref', '--format=%(objectname)'])));
  const names = [];
  for (const line of unmerged) {
    // It may come from an environment, and is about to be an argument.
    const [, commit, name] = /^([0-9a-f]+) (\S+)$/.exec(line) ?? [];
    if (commit && name && !known.has(commit) && !(await git.query(origin, ['cat-file', '-t', commit])))
      names.push(name);
  }
  return names;
}

/** @param unmerged asks about a folder of the copy, by default on this machine */
export async function sideWorkIn(
  git: Git,
  { places }: CopyLayout,
  unmerged = (folder: string): string[] | Promise<string[]> => unmergedIn(git, folder),
): Promise<string[]> {
  const names = [];
  for (const { from, to } of places) names.push(...(await unknownIn(git, from, await unmerged(to))));
  return names;
}
