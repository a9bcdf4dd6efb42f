// What Hitch tells the agent ahead of the user's words.
import type { Mode } from '../core/mode';
import type { Transcript } from '../core/transcript';
import { labelOf } from './policy';

const MAX_FILES = 50;

export const block = (text: string) => `<hitch-context>\n${text}\n</hitch-context>`;

export function listFiles(folders: string[], paths: string[]): string {
  const lines = paths.slice(0, MAX_FILES).map((path) => `- ${labelOf(folders, path)}`);
  return [...lines, ...(paths.length > MAX_FILES ? [`- and ${paths.length - MAX_FILES} more`] : [])].join('\n');
}

export function notesOf({ untold, folders }: Transcript, mode: Mode): string[] {
  const { undone, redone, diverged, ...news } = untold.news();
  const list = (paths: string[]) => listFiles(folders, paths);
  const notes = [...news.notes];
  if (diverged.length > 0) {
    notes.push(
      `These files have changed since this point in the conversation. Read them again before you rely on them:\n${list(diverged)}`,
    );
  }
  if (undone.length > 0) {
    notes.push(
      `The user undid some or all of your changes in these files. Read them again before you rely on them:\n${list(undone)}`,
    );
  }
  if (redone.length > 0) notes.push(`The user brought back your changes in these files:\n${list(redone)}`);
  if (mode === 'plan')
    notes.push('For this request only, the user wants a plan. Do not change any file: edits will be refused.');
  return notes.map(block);
}
