// VS Code's TypeScript support publishes nothing when a check finds what it found before, so no wait could tell a clean
// file from an unchecked one. But its server can be asked, and then answers for the document's present text.
import { commands, Diagnostic, DiagnosticSeverity, extensions, Range, workspace, type TextDocument } from 'vscode';
import * as z from 'zod';
import { within } from '../../runtime/time';

/** Loading a large project takes long, and some harnesses give a tool only a minute. */
const ANSWER_MS = 30_000;

export const TYPESCRIPT = 'ts';

const position = z.object({ line: z.number().min(1), offset: z.number().min(1) });
const answer = z.object({
  body: z.array(
    z.object({
      start: position,
      end: position,
      text: z.string(),
      code: z.number().optional(),
      category: z.string(),
      source: z.string().optional(),
    }),
  ),
});

const SEVERITIES: Record<string, DiagnosticSeverity> = {
  error: DiagnosticSeverity.Error,
  warning: DiagnosticSeverity.Warning,
};

function isChecked(document: TextDocument): boolean {
  const language = /^(typescript|javascript)(react)?$/.exec(document.languageId)?.[1];
  const settings = workspace.getConfiguration(undefined, document);
  const isOff = [`${language}.validate.enable`, 'js/ts.validate.enabled'].some((key) => settings.get(key) === false);
  return language !== undefined && !isOff;
}

/** Nothing if the server is off, only parses, or takes too long. */
async function ask(request: string, document: TextDocument): Promise<Diagnostic[] | undefined> {
  if (!isChecked(document)) return undefined;
  const asking = async () => {
    await extensions.getExtension('vscode.typescript-language-features')?.activate();
    return answer.parse(await commands.executeCommand('typescript.tsserverRequest', request, { file: document.uri }));
  };
  const answered = await within(ANSWER_MS, asking()).catch(() => undefined);
  return answered?.body.map(({ start, end, text, code, category, source = TYPESCRIPT }) => {
    const range = new Range(start.line - 1, start.offset - 1, end.line - 1, end.offset - 1);
    const severity = SEVERITIES[category] ?? DiagnosticSeverity.Hint;
    return Object.assign(new Diagnostic(range, text, severity), { code, source });
  });
}

/** Nothing for another language, or if the server gave no answer. */
export async function typeScriptProblems(document: TextDocument): Promise<Diagnostic[] | undefined> {
  const [syntax, types] = await Promise.all([
    ask('syntacticDiagnosticsSync', document),
    ask('semanticDiagnosticsSync', document),
  ]);
  return syntax && types && [...syntax, ...types];
}

/** Until the project is loaded, definitions and references come from a server that knows only the open files. */
export async function projectLoaded(document: TextDocument): Promise<void> {
  await ask('syntacticDiagnosticsSync', document);
}
