// What each mode means. Hitch answers every harness's approvals by this one table.
import type { Action } from '../core/events';
import type { Mode } from '../core/mode';
import { isInside, realPath, relativePath } from '../runtime/paths';

export type Verdict = 'allow' | 'ask' | 'refuse';

/** Git runs what `.git` holds and Hitch cannot undo edits there, so it counts as outside. So do links that lead out. */
function inWorkspace(folders: readonly string[], path: string): boolean {
  const real = realPath(path);
  return folders.some((folder) => isInside(folder, real) && !/(^|\/)\.git(\/|$)/i.test(relativePath(folder, real)));
}

export function judge(mode: Mode, action: Action, folders: readonly string[]): Verdict {
  if (mode === 'auto') return 'allow';
  if (action.kind === 'plan') return mode === 'plan' ? 'refuse' : 'ask';
  if (action.kind === 'read') {
    return action.paths.length > 0 && action.paths.every((path) => inWorkspace(folders, path)) ? 'allow' : 'ask';
  }
  if (action.kind !== 'edit') return 'ask';

  const inside = action.edits.map(({ path }) => inWorkspace(folders, path));
  if (mode === 'plan') return inside.length === 0 || inside.includes(true) ? 'refuse' : 'ask';
  return mode === 'edit' && inside.length > 0 && !inside.includes(false) ? 'allow' : 'ask';
}

/** The path as people read it: relative to the session's folder, or absolute outside its folders. */
export function labelOf(folders: readonly string[], path: string): string {
  const [first] = folders;
  return first && folders.some((folder) => isInside(folder, path)) ? relativePath(first, path) : path;
}
