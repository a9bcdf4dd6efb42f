// The commands that put code, or a request about it, into the chat.
import {
  DiagnosticSeverity,
  languages,
  Range,
  Uri,
  window,
  workspace,
  type Diagnostic,
  type TextDocument,
  type TextEditor,
} from 'vscode';
import type { Attachment, Message } from '../../core/attachments';
import type { Parts } from '../parts';
import { input } from '../prompts';
import { spanOf } from '../selection';
import { describeProblem, oneLine } from '../tools/problems';
import { plain } from '../words';
import { entriesAt, isOnDisk, nameOf, rangesOf, requireEditor, selectedIn, selectionOf } from './attachments';

const MAX_PROBLEMS = 10;
const MAX_MESSAGE = 4000;
const LINES_AROUND = 3;
const MAX_LINES = 40;
/** Of a minified file, a few lines are all of it. */
const MAX_EXCERPT = 8000;

const NO_FILE: Attachment = {
  kind: 'note',
  label: 'Not a file',
  text: 'You cannot edit this code, since it is in no file. Answer with the new code, and the user will insert it.',
};

/** With no folder, trust or agent, the chat says so and keeps the message as a draft. */
export async function ask({ view }: Parts, message: Message): Promise<void> {
  await view.reveal();
  view.send(message);
}

async function attach({ view }: Parts, attachments: Attachment[]): Promise<void> {
  if (attachments.length === 0) return;
  await view.reveal();
  view.attach(attachments);
}

/** What an agent must know before it changes this document. @throws if nobody can */
function notesForEditing(document: TextDocument): Attachment[] {
  if (workspace.fs.isWritableFileSystem(document.uri.scheme) === false) {
    throw new Error(`This version of ${nameOf(document)} is read-only. Use the file itself, or a diff's new side.`);
  }
  return isOnDisk(document) ? [] : [NO_FILE];
}

export const addSelection = (parts: Parts): Promise<void> => attach(parts, selectionOf(requireEditor()));

/** The Explorer passes the entry that was clicked, and then all that are selected. */
export async function addFile(parts: Parts, clicked: unknown, selected: unknown): Promise<void> {
  const given: unknown[] = Array.isArray(selected) && selected.length > 0 ? selected : [clicked];
  await attach(parts, await entriesAt(given.filter((uri) => uri instanceof Uri)));
}

export function explain(parts: Parts): Promise<void> {
  const editor = requireEditor();
  const subject = `${selectedIn(editor).length > 0 ? 'this code in ' : ''}${nameOf(editor.document)}`;
  return ask(parts, { text: `Explain ${subject}. Do not change any file.`, attachments: selectionOf(editor) });
}

export async function editSelection(parts: Parts): Promise<void> {
  const editor = requireEditor();
  const { document } = editor;
  const notes = notesForEditing(document);
  const selected = selectedIn(editor);
  const ranges = selected.length > 0 ? selected : [document.lineAt(editor.selection.active).range];
  const attachments = [...rangesOf(document, ranges), ...notes];
  const instruction = await input({
    title: `Edit ${nameOf(document)}:${ranges.map(spanOf).join(', ')}`,
    prompt: 'Tell the agent what to change',
    check: (text) => (text ? undefined : 'Type an instruction, or press Escape.'),
  });
  if (instruction) await ask(parts, { text: `Edit the selected code: ${instruction}`, attachments });
}

/** Those that touch the selection, or else those on the cursor's line. */
function problemsAt({ document, selection }: TextEditor): Diagnostic[] {
  const all = languages.getDiagnostics(document.uri);
  const touching = (range: Range) => all.filter((problem) => problem.range.intersection(range));
  const here = touching(selection);
  return here.length > 0 ? here : touching(document.lineAt(selection.active).range);
}

function excerptOf(document: TextDocument, { range: { start, end } }: Diagnostic): Attachment[] {
  const from = Math.max(start.line - LINES_AROUND, 0);
  const to = Math.min(end.line + LINES_AROUND, from + MAX_LINES);
  const range = document.validateRange(new Range(from, 0, to + 1, 0));
  return document.getText(range).length > MAX_EXCERPT ? [] : rangesOf(document, [range]);
}

/** The quick fix passes a document's URI and its problems. The palette passes nothing. */
export async function fix(parts: Parts, uri: unknown, given: unknown): Promise<void> {
  const isGiven = uri instanceof Uri && Array.isArray(given);
  const document = isGiven ? await workspace.openTextDocument(uri) : requireEditor().document;
  const all = isGiven ? (given as Diagnostic[]) : problemsAt(requireEditor());
  // A hint under an error is not what the user wants fixed.
  const serious = all.filter(({ severity }) => severity !== DiagnosticSeverity.Hint);
  const problems = (serious.length > 0 ? serious : all).toSorted((a, b) => a.severity - b.severity);
  const [first] = problems;
  const name = nameOf(document);
  if (!first) {
    const text = `There is no problem at the cursor in ${name}. Move it to one, or use Hitch: Edit Selection.`;
    return void window.showInformationMessage(plain(text));
  }
  const shown = problems.slice(0, MAX_PROBLEMS);
  const note: Attachment = {
    kind: 'note',
    label: shown.length > 1 ? `${shown.length} problems` : oneLine(first.message, 60),
    text: `The editor reports:\n${shown.map((problem) => describeProblem(name, problem, MAX_MESSAGE)).join('\n')}`,
  };
  await ask(parts, {
    text: `Fix the ${shown.length > 1 ? 'problems' : 'problem'} at ${name}:${first.range.start.line + 1}.`,
    attachments: [note, ...excerptOf(document, first), ...notesForEditing(document)],
  });
}
