// Turns a harness's approval into what the user is shown: a card, and for each edit the whole file before and after.
import { isUtf8 } from 'node:buffer';
import { summarize } from '../changes/describe';
import { readFile } from '../changes/disk';
import { isUncaptured, sameState, stateOf, type FileState } from '../changes/state';
import type { Action, ProposedEdit } from '../core/events';
import type { ApprovalFile, ApprovalRequest } from '../core/approval';
import { shownPath } from '../core/paths';
import { realPath } from '../runtime/paths';

const MAX_PREVIEW_BYTES = 25 * 2 ** 20;

export interface Preview {
  /** The real path. */
  path: string;
  /** The file when the preview was made. */
  seen: FileState;
  /** `null` is no file. Absent if the result cannot be worked out. */
  diff?: { before: Buffer | null; after: Buffer | null };
}

export interface OpenApproval {
  request: ApprovalRequest;
  previews: Preview[];
  /** What "Allow for this session" would grant. */
  grants?: string[];
  /** The call that asks. */
  toolId?: string;
}

function look(path: string) {
  const file = readFile(path, MAX_PREVIEW_BYTES);
  return isUncaptured(file) ? { seen: file } : { seen: stateOf(file), bytes: file?.bytes ?? null };
}

/** Several edits of one file give one preview. */
export function previewsOf(edits: ProposedEdit[]): Preview[] {
  return [...Map.groupBy(edits, ({ path }) => realPath(path))].map(([path, own]) => {
    const { seen, bytes } = look(path);
    if (bytes === undefined) return { path, seen };
    let text: string | null | undefined = bytes?.toString() ?? null;
    for (const { apply } of own) if (text !== undefined) text = apply(text);
    if (text === undefined) return { path, seen };
    return { path, seen, diff: { before: bytes, after: text === null ? null : Buffer.from(text) } };
  });
}

/** The files that are not UTF-8, and would lose the characters that the agent's tool cannot read. */
export function garbledBy(edits: ProposedEdit[]): string[] {
  const foreign = edits.filter(({ path }) => !isUtf8(look(realPath(path)).bytes ?? Buffer.alloc(0)));
  return previewsOf(foreign).flatMap(({ path, diff }) => (!diff || diff.after?.includes('\ufffd') ? path : []));
}

/** As the user has changed the proposal. */
export const withContent = (preview: Preview, content: string): Preview =>
  preview.diff ? { ...preview, diff: { ...preview.diff, after: Buffer.from(content) } } : preview;

export const isStale = ({ path, seen }: Preview): boolean => !sameState(seen, look(path).seen);

function fileOf({ path, diff }: Preview, folders: readonly string[]): ApprovalFile {
  const file = { path, label: shownPath(folders, path) };
  if (!diff) return file;
  const side = (bytes: Buffer | null) => bytes && { bytes, mode: 0 };
  const { kind, added, removed } = summarize(side(diff.before), side(diff.after));
  return { ...file, preview: { kind, added, removed } };
}

const VERBS = { added: 'Create', modified: 'Edit', deleted: 'Delete' };

/** @param input the tool's input, shown where an edit has no diff */
export function describeApproval(id: string, action: Action, folders: readonly string[], input?: string): OpenApproval {
  const plain = (title: string, detail?: string): OpenApproval => {
    return { request: { id, kind: action.kind, title, detail, files: [] }, previews: [] };
  };
  switch (action.kind) {
    case 'command':
      return plain('Run this command?', action.command);
    case 'read':
      return plain('Read outside the workspace?', action.paths.join('\n'));
    case 'plan':
      return plain('Go ahead with this plan?', action.text);
    case 'other':
      return plain(action.title, action.detail);
    case 'edit': {
      const previews = previewsOf(action.edits);
      const files = previews.map((preview) => fileOf(preview, folders));
      const [first] = files;
      const what = files.length === 0 ? 'files' : files.length === 1 ? 'this file' : `these ${files.length} files`;
      const verb = VERBS[files.length === 1 ? (first?.preview?.kind ?? 'modified') : 'modified'];
      const detail = files.length > 0 && files.every(({ preview }) => preview) ? undefined : input;
      const amendable = action.amendable && previews.length === 1 && Boolean(previews[0]?.diff?.after);
      return { request: { id, kind: 'edit', title: `${verb} ${what}?`, detail, files, amendable }, previews };
    }
  }
}
