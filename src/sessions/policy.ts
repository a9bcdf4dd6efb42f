// What each mode means. Hitch answers every harness's approvals by this one table.
import { createHash } from 'node:crypto';
import { inCopy } from '../changes/copies/layout';
import type { Action } from '../core/events';
import type { Nature } from '../core/journal';
import type { Mode } from '../core/mode';
import { shownPath } from '../core/paths';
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

/** Why a session of this nature may not do it in any mode, in words for the agent. */
export function forbids(
  { copy, readOnly, delegated }: Nature,
  action: Action,
  folders: readonly string[],
): string | undefined {
  if (readOnly && judge('ask', action, folders) !== 'allow') {
    return 'This session is read-only: you can read the files of the project, but not change them or run commands.';
  }
  if (!copy || action.kind !== 'edit') return undefined;
  const [own] = action.edits.flatMap(({ path }) => inCopy(copy, realPath(path)) ?? []);
  if (own) return `That file is the user's own. You work in a private copy, where it is ${own}.`;
  const isGuarded = (path: string) =>
    !isInside(copy.dir, path) && delegated?.guards.some((each) => isInside(each, path));
  return action.edits.some(({ path }) => isGuarded(realPath(path)))
    ? 'That file is not yours. Stay in your copy.'
    : undefined;
}

/** What "Allow for this session" covers for an action: its keys, and words for the user. Never more than was shown. */
export function grantFor(action: Action, folders: readonly string[]): { keys: string[]; scope: string } | undefined {
  const grant = (scope: string, subjects: string[]) => {
    // Hashed, because a command may hold a secret, and masking it would make two commands one.
    const keys = subjects.map((subject) => createHash('sha256').update(`${action.kind} ${subject}`).digest('hex'));
    return keys.length > 0 ? { keys, scope } : undefined;
  };
  switch (action.kind) {
    case 'edit': {
      const subjects = action.edits.map(({ path }) => (inWorkspace(folders, path) ? '' : realPath(path)));
      const inside = subjects.includes('') && 'edits in the workspace';
      const outside = subjects.some(Boolean) && (inside ? 'of the same files outside it' : 'edits of the same files');
      return grant([inside, outside].filter(Boolean).join(' and '), subjects);
    }
    case 'command':
      return grant('exactly this command', action.command.trim() ? [action.command] : []);
    case 'read':
      return grant('reads of the same paths', action.paths.map(realPath));
    case 'other':
      // A title alone would stand for every use of the tool.
      return grant('exactly this request', action.detail ? [JSON.stringify([action.title, action.detail])] : []);
    case 'plan':
      return undefined;
  }
}

/** The path as the agent needs it: relative to the folder that it works in, or absolute outside its folders. */
export function labelOf(folders: readonly string[], path: string): string {
  const [first] = folders;
  return first && folders.some((folder) => isInside(folder, path)) ? relativePath(first, path) : path;
}

/** An agent may reach a folder through the link that the workspace was opened by. */
export function pathWithin(folders: readonly string[], path: string): string {
  const isWithin = (each: string) => folders.some((folder) => isInside(folder, each));
  const real = isWithin(path) ? path : realPath(path);
  return isWithin(real) ? real : path;
}

const MAX_NAMED = 5;

/** A few of the paths, for a sentence. */
export function listed(folders: readonly string[], paths: string[]): string {
  const names = paths.slice(0, MAX_NAMED).map((path) => shownPath(folders, path));
  return names.join(', ') + (paths.length > MAX_NAMED ? ` and ${paths.length - MAX_NAMED} more` : '');
}
