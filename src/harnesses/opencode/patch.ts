// The format of the apply_patch tool, which GPT models get in place of edit and write, read as opencode reads it.

interface Hunk {
  /** A line to find first; the hunk is somewhere after it. */
  after: string;
  old: string[];
  next: string[];
}

type Section =
  | { kind: 'add'; path: string; text: string }
  | { kind: 'delete'; path: string }
  | { kind: 'update'; path: string; moveTo?: string; hunks: Hunk[] };

function parseHunks(body: string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of body) {
    if (line.startsWith('@@')) hunks.push({ after: line.slice(2).trim(), old: [], next: [] });
    if (/^[ -]/.test(line)) hunks.at(-1)?.old.push(line.slice(1));
    if (/^[ +]/.test(line)) hunks.at(-1)?.next.push(line.slice(1));
  }
  return hunks;
}

export function parsePatch(patch: string): Section[] {
  const all = patch.split('\n');
  const marker = (text: string) => all.findIndex((line) => line.trim() === text);
  const lines = all.slice(marker('*** Begin Patch') + 1, marker('*** End Patch'));
  return lines.flatMap((line, index): Section[] => {
    const [, verb, name] = /^\*\*\* (Add|Delete|Update) File:(.*)/s.exec(line) ?? [];
    const path = name?.trim();
    if (!path) return [];
    if (verb === 'Delete') return [{ kind: 'delete', path }];
    const move = verb === 'Update' ? /^\*\*\* Move to:(.*)/s.exec(lines[index + 1] ?? '') : null;
    const rest = lines.slice(index + (move ? 2 : 1));
    const end = rest.findIndex((each) => each.startsWith('***'));
    const body = end === -1 ? rest : rest.slice(0, end);
    if (verb === 'Update') return [{ kind: 'update', path, moveTo: move?.[1]?.trim(), hunks: parseHunks(body) }];
    const text = body.flatMap((each) => (each.startsWith('+') ? each.slice(1) : [])).join('\n');
    return [{ kind: 'add', path, text: text === '' || text.endsWith('\n') ? text : `${text}\n` }];
  });
}

const plainPunctuation = (line: string) =>
  line
    .replace(/[\u2018-\u201B]/g, "'")
    .replace(/[\u201C-\u201F]/g, '"')
    .replace(/[\u2010-\u2015]/g, '-')
    .replaceAll('\u2026', '...')
    .replaceAll('\u00A0', ' ');

const FORMS: ((line: string) => string)[] = [
  (line) => line,
  (line) => line.trimEnd(),
  (line) => line.trim(),
  (line) => plainPunctuation(line.trim()),
];

function seek(lines: string[], wanted: string[], from: number): number | undefined {
  if (wanted.length === 0) return undefined;
  for (const form of FORMS) {
    const target = wanted.map(form);
    for (let start = from; start + target.length <= lines.length; start++) {
      if (target.every((line, index) => form(lines[start + index] ?? '') === line)) return start;
    }
  }
  return undefined;
}

/** Undefined if a hunk does not fit. A hunk's lines, its context too, are written as the patch has them: with no CR. */
export function applyHunks(text: string, hunks: Hunk[]): string | undefined {
  let lines = text.split('\n');
  if (lines.at(-1) === '') lines.pop();
  const splices = [];
  let from = 0;
  for (const hunk of hunks) {
    let { old, next } = hunk;
    if (hunk.after) {
      const anchor = seek(lines, [hunk.after], from);
      if (anchor === undefined) return undefined;
      from = anchor + 1;
    }
    if (old.length === 0) {
      splices.push({ at: lines.length - (lines.at(-1) === '' ? 1 : 0), count: 0, next });
      continue;
    }
    let at = seek(lines, old, from);
    if (at === undefined && old.at(-1) === '') {
      old = old.slice(0, -1);
      if (next.at(-1) === '') next = next.slice(0, -1);
      at = seek(lines, old, from);
    }
    if (at === undefined) return undefined;
    splices.push({ at, count: old.length, next });
    from = at + old.length;
  }
  for (const { at, count, next } of splices.sort((a, b) => a.at - b.at).reverse()) {
    lines = [...lines.slice(0, at), ...next, ...lines.slice(at + count)];
  }
  if (lines.at(-1) !== '') lines.push('');
  return lines.join('\n');
}
