// The editor's diagnostics as text for an agent: one line each, errors first, of bounded size.
import { DiagnosticSeverity, languages, type Diagnostic, type Uri } from 'vscode';
import { plural } from '../../core/plural';
import { isInside, realPath } from '../../runtime/paths';
import { labelOf } from '../../sessions/policy';

const MAX_PROBLEMS = 100;
const MAX_MESSAGE = 400;
const SEVERITIES = ['error', 'warning', 'info', 'hint'];

/** The real path of a file inside these folders. Nothing for any other, nor for a link that leads out. */
export function pathIn(folders: readonly string[], uri: Uri): string | undefined {
  const path = uri.scheme === 'file' ? realPath(uri.fsPath) : undefined;
  return path && folders.some((folder) => isInside(folder, path)) ? path : undefined;
}

export function oneLine(text: string, max: number): string {
  const line = text.trim().replace(/\s+/g, ' ');
  return line.length > max ? `${line.slice(0, max).toWellFormed()}…` : line;
}

/** Such as `src/a.ts:3:7 error: Cannot find name 'x'. (ts 2304)`. */
export function describeProblem(label: string, problem: Diagnostic, max = MAX_MESSAGE): string {
  const { range, severity, message, source, code } = problem;
  const origin = [source, typeof code === 'object' ? code.value : code].filter((part) => part !== undefined).join(' ');
  const place = `${label}:${range.start.line + 1}:${range.start.character + 1}`;
  return `${place} ${SEVERITIES[severity]}: ${oneLine(message, max)}${origin && ` (${oneLine(origin, max)})`}`;
}

/** What the Problems panel shows in these folders, or only for `files`. Both are real paths. */
export function describeProblems(folders: readonly string[], files?: readonly string[]): string {
  const found = languages.getDiagnostics().flatMap(([uri, all]) => {
    const shown = all.filter(({ severity }) => severity !== DiagnosticSeverity.Hint);
    const path = shown.length > 0 ? pathIn(folders, uri) : undefined;
    const label = path && (files?.includes(path) ?? true) ? labelOf(folders, path) : undefined;
    return label === undefined ? [] : shown.map((problem) => ({ label, problem }));
  });
  if (found.length === 0) return 'No problems.';
  found.sort(
    (a, b) =>
      a.problem.severity - b.problem.severity ||
      a.label.localeCompare(b.label) ||
      a.problem.range.start.compareTo(b.problem.range.start),
  );
  const lines = found.slice(0, MAX_PROBLEMS).map(({ label, problem }) => describeProblem(label, problem));
  const more = found.length - lines.length;
  return [...lines, ...(more > 0 ? [`… and ${plural(more, 'more problem')}.`] : [])].join('\n');
}
