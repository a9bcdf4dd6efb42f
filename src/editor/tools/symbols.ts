// Definitions, references and workspace symbols, from the editor's language servers.
import {
  commands,
  Position,
  SymbolKind,
  workspace,
  type Location,
  type LocationLink,
  type SymbolInformation,
  type TextDocument,
} from 'vscode';
import { plural } from '../../core/plural';
import { within } from '../../runtime/time';
import { labelOf } from '../../sessions/policy';
import type { Caller, Tool } from '../../tools/tool';
import { bytesAt, caughtUp, documentAt, fileIn, PATH, pathIn, until } from './files';
import { oneLine } from './problems';
import { projectLoaded } from './typescript';

const MAX_RESULTS = 100;
const MAX_LINE = 160;
const ANSWER_MS = 20_000;
/** A server that has only just been started answers with nothing. */
const START_MS = 2000;

interface Place {
  path: string;
  at: Position;
  /** By default, the text of its line. */
  text?: string;
}

async function load(given: string, { folders, signal }: Caller) {
  const document = await documentAt(await fileIn(folders, given));
  if (!document) throw new Error(`${given} is binary or too large, so no language server reads it.`);
  const behind = await caughtUp(document, signal);
  await projectLoaded(document);
  return { document, doubts: behind ? [`Not sure of ${given}: ${behind}.`] : [] };
}

function positionOf(document: TextDocument, line: number, symbol: string): Position {
  if (line > document.lineCount) throw new Error(`The file has only ${plural(document.lineCount, 'line')}.`);
  const { text } = document.lineAt(line - 1);
  const word = new RegExp(
    `(?<![\\p{L}\\p{N}_$])${symbol.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}(?![\\p{L}\\p{N}_$])`,
    'u',
  );
  const column = text.search(word);
  if (column < 0) throw new Error(`"${symbol}" is not on line ${line}, which reads: ${oneLine(text, MAX_LINE)}`);
  // Of "a.b", "b" is meant.
  return new Position(line - 1, column + symbol.lastIndexOf('.') + 1);
}

async function ask<T>(signal: AbortSignal, command: string, ...args: unknown[]): Promise<T[]> {
  let found: T[] = [];
  await until(START_MS, signal, async () => {
    const asking = async () => (await commands.executeCommand<T[] | undefined>(command, ...args)) ?? [];
    const answer = await within(ANSWER_MS, asking());
    if (!answer) throw new Error('The language server did not answer in time. It may still be loading: try again.');
    return (found = answer).length > 0;
  });
  return found;
}

async function linesAt(path: string, folders: readonly string[]): Promise<string[]> {
  // The server's positions are in the editor's text.
  const unsaved = workspace.textDocuments.find(({ isDirty, uri }) => isDirty && pathIn(folders, uri) === path);
  return (unsaved?.getText() ?? (await bytesAt(path))?.toString() ?? '').split(/\r\n|\r|\n/);
}

/** Of what lies outside the folders, only how much there is. */
async function describe(found: (Location & { text?: string })[], folders: readonly string[]): Promise<string[]> {
  const places = found.flatMap(({ uri, range, text }): Place[] => {
    const path = pathIn(folders, uri);
    return path ? [{ path, at: range.start, text }] : [];
  });
  const lines = new Set<string>();
  for (const [path, here] of Map.groupBy(places.slice(0, MAX_RESULTS), ({ path }) => path)) {
    const source = here.some(({ text }) => text === undefined) ? await linesAt(path, folders) : [];
    for (const { at, text = source[at.line] ?? '' } of here) {
      lines.add(`${labelOf(folders, path)}:${at.line + 1}:${at.character + 1} ${oneLine(text, MAX_LINE)}`);
    }
  }
  const [more, outside] = [places.length - MAX_RESULTS, found.length - places.length];
  if (more > 0) lines.add(`… and ${plural(more, 'more result')}.`);
  if (outside > 0) lines.add(`Not shown: ${plural(outside, 'result')} outside this session's folders.`);
  return [...lines];
}

const locationOf = (found: Location | LocationLink): Location =>
  'targetUri' in found ? { uri: found.targetUri, range: found.targetSelectionRange ?? found.targetRange } : found;

const lookUp = (name: string, command: string, description: string): Tool => ({
  name,
  description,
  inputSchema: {
    type: 'object',
    properties: {
      path: PATH,
      line: { type: 'integer', minimum: 1, description: 'A line on which the symbol occurs, counted from 1' },
      symbol: { type: 'string', minLength: 1, maxLength: 200, description: 'Its name, as written on that line' },
    },
    required: ['path', 'line', 'symbol'],
    additionalProperties: false,
  },
  async run(input, caller) {
    const { path, line, symbol } = input as { path: string; line: number; symbol: string };
    const { document, doubts } = await load(path, caller);
    const at = positionOf(document, line, symbol);
    const found = await ask<Location | LocationLink>(caller.signal, command, document.uri, at);
    const lines = await describe(found.map(locationOf), caller.folders);
    const none = `Nothing found. The editor may have no language server for ${document.languageId}.`;
    return [lines.join('\n') || none, ...doubts].join('\n');
  },
});

const workspaceSymbols: Tool = {
  name: 'workspace_symbols',
  description: "Finds classes, functions and other symbols by name, with the language servers in the user's editor.",
  inputSchema: {
    type: 'object',
    properties: {
      query: { type: 'string', minLength: 1, maxLength: 200, description: 'A name, or a part of one' },
      path: { ...PATH, description: 'Any source file of the project to search, so that its language server runs' },
    },
    required: ['query'],
    additionalProperties: false,
  },
  async run(input, caller) {
    const { query, path } = input as { query: string; path?: string };
    if (path) await load(path, caller);
    const found = await ask<SymbolInformation>(caller.signal, 'vscode.executeWorkspaceSymbolProvider', query);
    const places = found.map(({ location: { uri, range }, kind, name, containerName }) => {
      const text = `${SymbolKind[kind].toLowerCase()} ${name}${containerName ? ` in ${containerName}` : ''}`;
      return { uri, range, text };
    });
    const hint = path ? '' : ' A language server knows only projects of which a file was opened: name one in "path".';
    return (await describe(places, caller.folders)).join('\n') || `Nothing found.${hint}`;
  },
};

export const symbolTools: Tool[] = [
  lookUp(
    'definition',
    'vscode.executeDefinitionProvider',
    "Where a symbol is defined, according to the language server in the user's editor.",
  ),
  lookUp(
    'references',
    'vscode.executeReferenceProvider',
    "Every use of a symbol, according to the language server in the user's editor. More exact than a text search.",
  ),
  workspaceSymbols,
];
