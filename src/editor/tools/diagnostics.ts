// The tool that tells an agent what the language servers make of the files as they are now.
import { commands, languages, window, type Diagnostic, type Tab, type TextDocument } from 'vscode';
import { plural } from '../../core/plural';
import { serial } from '../../core/serial';
import { labelOf } from '../../sessions/policy';
import type { Caller, Tool } from '../../tools/tool';
import { allTabs } from '../versions';
import { caughtUp, documentAt, fileIn, PATH, pathIn, uriIn } from './files';
import { describeProblems, problemsIn } from './problems';
import type { Reports } from './reports';
import { TYPESCRIPT, typeScriptProblems } from './typescript';

const MAX_FILES = 20;

/** The real paths of the files that the agents at work in these folders have changed. */
export type Changed = (folders: readonly string[]) => Promise<string[]>;

interface Finding {
  problems: Diagnostic[];
  /** Why they may not be those of the file on disk. */
  doubt?: string;
}

const tabOf = ({ uri }: TextDocument) => allTabs().find((tab) => uriIn(tab)?.toString() === uri.toString());

/** Many servers check only what has a tab. So `work` runs with one for each document, behind the user's own. */
async function withTabs<T>(documents: TextDocument[], reports: Reports, work: () => Promise<T>): Promise<T> {
  const opened: TextDocument[] = [];
  const taken = new Set<string>();
  // A tab that the user has turned to is theirs.
  const listening = window.onDidChangeTextEditorSelection(({ textEditor, kind }) => {
    if (kind !== undefined) taken.add(textEditor.document.uri.toString());
  });
  let inFront: Tab | undefined;
  try {
    for (const document of documents.filter((each) => !tabOf(each))) {
      reports.expect(document);
      opened.push(document);
      const options = { background: true, preview: false, preserveFocus: true };
      await commands.executeCommand('vscode.open', document.uri, options);
    }
    inFront = window.tabGroups.activeTabGroup.activeTab;
    return await work();
  } finally {
    listening.dispose();
    const tabs = opened.flatMap((document) => (taken.has(document.uri.toString()) ? [] : (tabOf(document) ?? [])));
    const unused = tabs.filter((tab) => !tab.isDirty && (!tab.isActive || tab === inFront));
    // Closing fails for a tab that the user closed in the same moment.
    if (unused.length > 0) await window.tabGroups.close(unused, true).then(undefined, () => false);
  }
}

async function examine(document: TextDocument, reports: Reports, signal: AbortSignal): Promise<Finding> {
  const exact = await typeScriptProblems(document);
  const isReplaced = ({ source }: Diagnostic) =>
    exact !== undefined && (source === TYPESCRIPT || exact.some((each) => each.source === source));
  const published = () => languages.getDiagnostics(document.uri).filter((problem) => !isReplaced(problem));
  const needsReport = !exact || published().length > 0;
  const reported = await reports.settled(document, needsReport && document.languageId !== 'plaintext', signal);
  const problems = [...(exact ?? []), ...published()];
  if (reported || !needsReport) return { problems };
  return { problems, doubt: 'no language server has reported on its present text; there may be none for it' };
}

/** @param related files whose new text the servers must have too, since the others may depend on them */
async function check(files: string[], related: string[], reports: Reports, signal: AbortSignal) {
  const load = async (path: string) => {
    const document = await documentAt(path);
    return { path, document, behind: document && (await caughtUp(document, signal)) };
  };
  const [loaded] = await Promise.all([Promise.all(files.map(load)), Promise.all(related.map(load))]);
  const documents = loaded.flatMap(({ document }) => document ?? []);
  const findingOf = async ({ path, document, behind }: (typeof loaded)[number]): Promise<[string, Finding]> => {
    if (!document) return [path, { problems: [], doubt: 'it is binary or too large, and was not checked' }];
    const { problems, doubt } = await examine(document, reports, signal);
    return [path, { problems, doubt: behind ?? doubt }];
  };
  return withTabs(documents, reports, () => Promise.all(loaded.map(findingOf)));
}

async function diagnose(paths: string[], changed: string[], reports: Reports, { folders, signal }: Caller) {
  signal.throwIfAborted();
  const open = allTabs().flatMap((tab) => {
    const uri = uriIn(tab);
    return (uri && pathIn(folders, uri)) ?? [];
  });
  const all = paths.length === 0;
  const wanted = [...new Set(all ? [...changed, ...open] : paths)];
  const files = wanted.slice(0, MAX_FILES);
  const related = changed.filter((path) => !files.includes(path)).slice(0, MAX_FILES);
  const findings = await check(files, related, reports, signal);

  const byFile = all ? problemsIn(folders) : new Map<string, Diagnostic[]>();
  for (const [path, { problems }] of findings) byFile.set(path, problems);
  const doubts = findings.flatMap(([path, { doubt }]) =>
    doubt ? `Not sure of ${labelOf(folders, path)}: ${doubt}.` : [],
  );
  const left = wanted.length - files.length;
  const scope = `Checked ${plural(files.length, 'changed or open file')}${left > 0 ? `, and left out ${left}` : ''}. Most language servers check no others: name those in "paths".`;
  return [describeProblems(folders, byFile), ...doubts, ...(all ? [scope] : [])].join('\n');
}

export function diagnosticsTool(reports: Reports, changed: Changed): Tool {
  // One call must not close the tabs that another is waiting on.
  const inTurn = serial();
  return {
    name: 'diagnostics',
    description:
      "Errors and warnings from the language servers and linters in the user's editor. Waits until they have seen " +
      'what is on disk now, so call it right after an edit. Without paths: the files that you changed, those that ' +
      'are open, and all else in the Problems panel.',
    inputSchema: {
      type: 'object',
      properties: { paths: { type: 'array', items: PATH, maxItems: MAX_FILES, description: 'The files to check' } },
      additionalProperties: false,
    },
    async run(input, caller) {
      const { paths = [] } = input as { paths?: string[] };
      const files = await Promise.all(paths.map((path) => fileIn(caller.folders, path)));
      const written = await changed(caller.folders);
      return inTurn(() => diagnose(files, written, reports, caller));
    },
  };
}
