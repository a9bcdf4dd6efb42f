// The editor's diagnostics as text for an agent: one line each, errors first, of bounded size.
import { DiagnosticSeverity, languages, type Diagnostic } from 'vscode';
import { plural } from '../../core/plural';
import { labelOf } from '../../sessions/policy';
import { pathIn } from './files';

const MAX_PROBLEMS = 100;
const MAX_MESSAGE = 400;
const SEVERITIES = ['error', 'warning', 'info', 'hint'];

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

/** The editor's diagnostics in these folders, by real path. */
export function problemsIn(folders: readonly string[]): Map<string, Diagnostic[]> {
  const found = new Map<string, Diagnostic[]>();
  for (const [uri, problems] of languages.getDiagnostics()) {
    const path = problems.length > 0 && pathIn(folders, uri);
    if (path) found.set(path, [...(found.get(path) ?? []), ...problems]);
  }
  return found;
}

/** Like the Problems panel, it leaves out hints. */
export function describeProblems(folders: readonly string[], byFile = problemsIn(folders)): string {
  const found = [...byFile].flatMap(([path, all]) => {
    const label = labelOf(folders, path);
    return all.filter(({ severity }) => severity !== DiagnosticSeverity.Hint).map((problem) => ({ label, problem }));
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
