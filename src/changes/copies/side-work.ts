// Work that an agent has left in a copy's history and not in its files, where no review shows it.
import type { CopyLayout } from '../../core/journal';
import type { Git } from '../git';

const FORMAT = '--format=%(objectname) %(refname:short)';
const linesOf = (text: string) => text.split('\n').filter(Boolean);

/** The branches, tags and stash that hold a commit which is neither checked out nor in the user's repository. */
export async function sideWorkIn(git: Git, { places }: CopyLayout): Promise<string[]> {
  const names = [];
  for (const { from, to } of places) {
    const known = new Set(linesOf(await git.query(from, ['for-each-ref', '--format=%(objectname)'])));
    const unmerged = (await git.query(to, ['rev-parse', '--quiet', '--verify', 'HEAD'])) ? ['--no-merged=HEAD'] : [];
    for (const line of linesOf(await git.query(to, ['for-each-ref', FORMAT, ...unmerged]))) {
      const [commit = '', name = ''] = line.split(' ');
      if (!known.has(commit) && !(await git.query(from, ['cat-file', '-t', commit]))) names.push(name);
    }
  }
  return names;
}
