// What a copy of the user's folders is made of. Only reads.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import ignore from 'ignore';
import { Pace } from '../../runtime/pace';
import { isInside, relativePath } from '../../runtime/paths';
import type { Git } from '../git';
import { IgnoreRules } from '../ignore-rules';
import { below, parentOf } from '../snapshot';
import { repositoryTop } from './layout';

/** Not Python's environments, whose scripts hold their own path and would go on using the user's. */
const DEPENDENCIES = new Set(['node_modules', 'vendor', 'Pods', 'deps']);

/** Paths are absolute. */
export class Survey {
  /** Parents come before their children. */
  readonly folders = new Set<string>();
  /** And links. */
  readonly files = new Set<string>();
  /** The folders that get a `.git` of their own. */
  readonly repositories = new Set<string>();
  /** Ignored, and named by the settings. */
  readonly included = new Set<string>();
  /** Ignored folders of installed packages. */
  readonly dependencies = new Set<string>();
}

interface Options {
  git: Git;
  /** Hitch's storage, which may lie in the folder. */
  own: string;
  /** Patterns as in `.gitignore`, from the session's folder. */
  include: readonly string[];
  maxFiles: number;
  signal: AbortSignal;
}

/** The tracked files of a repository, and the folders on the way to them. */
async function trackedIn(git: Git, top: string) {
  const files = new Set((await git.query(top, ['ls-files', '-z'])).split('\0'));
  const folders = new Set<string>();
  for (const file of files) for (let at = parentOf(file); at && !folders.has(at); at = parentOf(at)) folders.add(at);
  return { files, folders };
}

/** All of `folder` that is not ignored. Of the repository around it, only what is tracked: that may be a home folder. */
async function addFolder(survey: Survey, folder: string, { git, own, include, maxFiles, signal }: Options) {
  const top = repositoryTop(folder) ?? folder;
  const root = top !== folder && (await git.query(folder, ['check-ignore', folder])) ? folder : top;
  const tracked = root === folder ? undefined : await trackedIn(git, root);
  const rules = new IgnoreRules(root, git, relativePath(root, own));
  const wanted = ignore({ allowRelativePaths: true }).add([...include]);
  const nameOf = (path: string) => relativePath(isInside(folder, path) ? folder : root, path);
  const leadsToWanted = (path: string) =>
    include.some((each) => each.replace(/^\//, '').startsWith(`${nameOf(path)}/`));
  const pace = new Pace(signal);

  survey.repositories.add(root);
  const queue = [{ at: '', whole: !tracked, ignored: false }];
  for (const { at, whole, ignored } of queue) {
    const here = join(root, at);
    const children = readChildren(here, here === folder);
    if (!ignored) {
      survey.folders.add(here);
      await rules.enter(
        at,
        children.map(({ name }) => name),
      );
    }
    for (const child of children) {
      if (pace.due) await pace.rest();
      const [path, absolute, isFolder] = [below(at, child.name), join(here, child.name), child.isDirectory()];
      if (child.name === '.git') {
        if (!ignored) survey.repositories.add(here);
      } else if (absolute === own) {
        continue;
      } else if (ignored || rules.ignores(at, path, isFolder)) {
        if (DEPENDENCIES.has(child.name) && !ignored && !child.isFile()) survey.dependencies.add(absolute);
        else if (wanted.ignores(nameOf(absolute) + (isFolder ? '/' : ''))) survey.included.add(absolute);
        if (isFolder && !survey.included.has(absolute) && leadsToWanted(absolute))
          queue.push({ at: path, whole, ignored: true });
      } else if (isFolder) {
        // A tracked folder is a submodule.
        const all = whole || absolute === folder || (tracked?.files.has(path) ?? false);
        if (all || tracked?.folders.has(path) || isInside(absolute, folder))
          queue.push({ at: path, whole: all, ignored });
      } else if (whole || tracked?.files.has(path)) {
        survey.files.add(absolute);
      }
    }
    if (survey.files.size > maxFiles) {
      throw new Error(
        `${folder} has more than ${maxFiles.toLocaleString('en-US')} files that are not ignored. ` +
          'Open a smaller folder, add to its .gitignore, or raise hitch.review.maxFiles.',
      );
    }
  }
}

function readChildren(folder: string, required: boolean) {
  try {
    return readdirSync(folder, { withFileTypes: true });
  } catch (error) {
    if (required) throw error;
    return [];
  }
}

export async function surveyOf(folders: readonly string[], options: Options): Promise<Survey> {
  const survey = new Survey();
  for (const folder of folders) await addFolder(survey, folder, options);
  return survey;
}
