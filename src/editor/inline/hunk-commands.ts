// Review by key: Keep, Undo, and the way from hunk to hunk across files. The same in the editor and in the diff.
import { commands, Position, Range, Selection, TextEditorRevealType, Uri, window, type TextEditor } from 'vscode';
import { lstat } from '../../changes/disk';
import { serial } from '../../core/serial';
import type { Parts } from '../parts';
import type { FileTarget } from '../pending';
import { keep, review, undo } from '../review-commands';
import { pathOf, showsChanges, uriOf } from '../uris';
import { say } from '../words';
import type { Stop } from './marks';
import { currentStop, lineOf } from './model';
import { idOf } from './removed-lines';

type Direction = 1 | -1;

/** Where the user is. Without an editor, the tab shows something that has no hunks, such as an image. */
interface Place {
  path: string | undefined;
  inDiff: boolean;
  editor?: TextEditor;
  stops: Stop[];
  line: number;
}

/** A line of the baseline, as a line of today's text. */
function fromBaseline(line: number, stops: Stop[]): number {
  let shift = 0;
  for (const { start, end, removed } of stops) {
    if (line + shift < start) break;
    if (line + shift < start + removed.length) return start;
    shift += end - start - removed.length;
  }
  return line + shift;
}

async function placeOf({ diffs, inline }: Parts): Promise<Place> {
  const [path, diff, active] = [diffs.activePath(), diffs.activeDiff(), window.activeTextEditor];
  const place = { path, inDiff: diff !== undefined || diffs.activeReview() !== undefined, stops: [], line: 0 };
  const showsFile = ({ document: { uri } }: TextEditor) => showsChanges(uri) && pathOf(uri) === path;
  const sides = window.visibleTextEditors.filter(({ viewColumn }) => viewColumn === undefined);
  const editor = active && diff?.turn === undefined ? [active, ...sides].find(showsFile) : undefined;
  if (!active || !editor) return place;
  const stops = (await inline.of(editor.document)).stops.filter(
    ({ target }) => !diff || target.session.id === diff.session,
  );
  const { line } = active.selection.active;
  return { ...place, editor, stops, line: editor === active ? line : fromBaseline(line, stops) };
}

function reveal(editor: TextEditor, stop: Stop): void {
  const at = new Position(lineOf(stop, editor.document), 0);
  editor.selection = new Selection(at, at);
  // With the lens above it.
  editor.revealRange(new Range(at.with(Math.max(0, at.line - 1)), at), TextEditorRevealType.InCenterIfOutsideViewport);
}

async function enter(parts: Parts, target: FileTarget, inDiff: boolean, direction: Direction): Promise<void> {
  const { path, kind, binary } = target.file;
  if (inDiff || kind === 'deleted' || binary || lstat(path)?.isSymbolicLink()) await parts.diffs.open(target);
  else await window.showTextDocument(uriOf(path));
  const { editor, stops } = await placeOf(parts);
  const stop = stops.at(direction === 1 ? 0 : -1);
  if (editor && stop) reveal(editor, stop);
}

/** The mode stays the user's, though a deleted file on the way can only be shown as a diff. */
let forcedDiff: string | undefined;

/** @param order the files as they were before the current one may have left the list */
async function go(parts: Parts, from: Place, direction: Direction, order = parts.pending.paths()): Promise<void> {
  const { editor, stops, line, path } = from;
  const beyond = editor ? stops.filter((stop) => (lineOf(stop, editor.document) - line) * direction > 0) : [];
  const stop = beyond.at(direction === 1 ? 0 : -1);
  if (editor && stop) return reveal(editor, stop);

  const ring = direction === 1 ? order : order.toReversed();
  const at = path === undefined ? -1 : ring.indexOf(path);
  const target = [...ring.slice(at + 1), ...ring.slice(0, at + 1)]
    .flatMap((other) => parts.pending.at(other))
    .find(({ file }) => !file.blocked);
  if (!target) return say('nothing left to review');
  const inDiff = from.inDiff && path !== forcedDiff;
  await enter(parts, target, inDiff, direction);
  forcedDiff = !inDiff && parts.diffs.activeDiff() ? target.file.path : undefined;
}

/** What a lens names, or else the stop at the cursor. */
async function stopMeant(parts: Parts, [uri, id]: unknown[]) {
  if (!(uri instanceof Uri) || typeof id !== 'string') {
    const { editor, stops, line } = await placeOf(parts);
    return { editor, stop: editor && currentStop(stops, editor, line), byLens: false };
  }
  const editors = [window.activeTextEditor, ...window.visibleTextEditors];
  const editor = editors.find((each) => each?.document.uri.toString() === uri.toString());
  const stop = editor && (await parts.inline.of(editor.document)).stops.find((each) => idOf(each) === id);
  return { editor, stop, byLens: true };
}

async function decide(parts: Parts, verb: 'keep' | 'undo', args: unknown[]): Promise<void> {
  const { editor, stop, byLens } = await stopMeant(parts, args);
  const [place, order] = [await placeOf(parts), parts.pending.paths()];
  if (stop) {
    const done = await { keep, undo }[verb](parts, stop.target, stop.parts);
    if (!done || byLens || !editor) return;
  } else if (byLens) {
    return;
  } else if (editor || !parts.diffs.activeDiff()) {
    // Never act on a hunk that the user cannot see.
    return go(parts, place, 1);
  } else {
    await review[`${verb}File`](parts);
    if (parts.pending.at(place.path).length > 0) return;
  }
  // A finished diff closes by itself.
  const stops = editor && parts.pending.at(place.path).length > 0 ? (await placeOf(parts)).stops : [];
  await go(parts, { ...place, stops, line: (stop?.start ?? 0) - 1 }, 1, order);
}

/** Keys come faster than files are written, and each must see what the last one left. */
const queue = serial();

const inTurn =
  (act: (parts: Parts, args: unknown[]) => Promise<void>) =>
  (parts: Parts, ...args: unknown[]) =>
    queue(() => parts.hitch.loaded.then(() => act(parts, args)));

export const hunks = {
  keepHunk: inTurn((parts, args) => decide(parts, 'keep', args)),
  undoHunk: inTurn((parts, args) => decide(parts, 'undo', args)),
  nextHunk: inTurn(async (parts) => go(parts, await placeOf(parts), 1)),
  previousHunk: inTurn(async (parts) => go(parts, await placeOf(parts), -1)),

  toggleRemoved: inTurn(async (parts, args) => {
    const { editor, stop } = await stopMeant(parts, args);
    if (editor && stop?.removed.length) parts.removed.toggle(editor.document, stop);
    else say('no removed lines here');
  }),

  /** On the selected lines, or else on the hunk. */
  commentOnHunk: inTurn(async (parts, args) => {
    const { editor, stop, byLens } = await stopMeant(parts, args);
    if (!editor || parts.pending.at(pathOf(editor.document.uri)).length === 0) {
      return say('open a changed file to comment on it');
    }
    if (stop?.parts && (byLens || editor.selection.isEmpty)) {
      const first = lineOf(stop, editor.document);
      const { end } = editor.document.lineAt(Math.max(first, stop.end - 1)).range;
      editor.selection = new Selection(new Position(first, 0), end);
    }
    await commands.executeCommand('workbench.action.addComment');
  }),
};
