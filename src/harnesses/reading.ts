// Which files an agent may be given without asking.
import { resolve } from 'node:path';
import type { Action } from '../core/events';
import { expandHome } from '../runtime/environment';
import { isInside, realPath } from '../runtime/paths';
import type { Launch } from './harness';

export const isInAny = (folders: readonly string[], file: string): boolean =>
  folders.some((folder) => isInside(realPath(folder), realPath(file)));

export const readsOnly = (folders: readonly string[], action: Action): boolean =>
  action.kind === 'read' && action.paths.every((path) => isInAny(folders, path));

/** Not the sign in an email address. */
const MENTION = /(?<![A-Za-z\d])@(?=\s*(?:"([^"\n]+)"|(\S+)))/g;

/** The places in a text of each `@` that a CLI might take to name a file outside the workspace, and so attach it. */
export function outsideMentions(text: string, { folders, env }: Pick<Launch, 'folders' | 'env'>): number[] {
  return [...text.matchAll(MENTION)].flatMap(({ 1: quoted, 2: word = '', index }) => {
    const whole = quoted ?? word;
    // Each CLI has its own way to drop quotes, punctuation and a range of lines.
    const bare = whole.replace(/^[@'"`]+|(#|:L?\d).*$/g, '');
    const readings = [whole, bare, /^.*[\p{L}\p{N}]/u.exec(bare)?.[0] ?? ''];
    return readings.every((each) => isInAny(folders, resolve(folders[0], expandHome(each, env)))) ? [] : index;
  });
}
