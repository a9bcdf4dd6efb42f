// How opencode's edit tool finds the text to replace: exactly, and then ever more loosely. The order and the
// thresholds are opencode's, and the conformance tests hold them to it. Its last resort is left out.

/** Gives the passages of `text` that may be what `wanted` stands for. */
type Finder = (text: string, wanted: string) => string[];

const MIN_LIKENESS = 0.65;
const ESCAPES: Record<string, string> = { n: '\n', t: '\t', r: '\r' };

const linesOf = (wanted: string) => wanted.replace(/\n$/, '').split('\n');
const squeeze = (text: string) => text.replace(/\s+/g, ' ').trim();
const unescape = (text: string) => text.replace(/\\([ntr'"`\\\n$])/g, (_, char: string) => ESCAPES[char] ?? char);

/** The runs of `size` lines that pass the test. */
function runs(text: string, size: number, test: (run: string[]) => boolean): string[] {
  const lines = text.split('\n');
  const found = [];
  for (let start = 0; start + size <= lines.length; start++) {
    const run = lines.slice(start, start + size);
    if (test(run)) found.push(run.join('\n'));
  }
  return found;
}

function editDistance(a: string, b: string): number {
  const row = Array.from({ length: b.length + 1 }, (_, index) => index);
  let cost = b.length;
  for (let i = 0; i < a.length; i++) {
    let diagonal = i;
    cost = i + 1;
    for (let j = 1; j <= b.length; j++) {
      const above = row[j] ?? 0;
      row[j] = cost = Math.min(above + 1, cost + 1, diagonal + (a[i] === b[j - 1] ? 0 : 1));
      diagonal = above;
    }
  }
  return cost;
}

/** From 0 to 1, over the lines between the first and the last. */
function likeness(block: string[], wanted: string[]): number {
  const count = Math.min(block.length, wanted.length) - 2;
  if (count <= 0) return 1;
  let sum = 0;
  for (let index = 1; index <= count; index++) {
    const [a, b] = [block[index]?.trim() ?? '', wanted[index]?.trim() ?? ''];
    if (a || b) sum += 1 - editDistance(a, b) / Math.max(a.length, b.length);
  }
  return sum / count;
}

const byTrimmedLines: Finder = (text, wanted) => {
  const lines = linesOf(wanted).map((line) => line.trim());
  return runs(text, lines.length, (run) => run.every((line, index) => line.trim() === lines[index]));
};

const byFirstAndLastLine: Finder = (text, wanted) => {
  if (wanted.split('\n').length < 3) return [];
  const target = linesOf(wanted);
  const slack = Math.max(1, Math.floor(target.length / 4));
  const lines = text.split('\n');
  const trimmed = lines.map((line) => line.trim());
  let best: { block: string[]; score: number } | undefined;
  for (const [start, line] of trimmed.entries()) {
    if (line !== target[0]?.trim()) continue;
    const end = trimmed.indexOf(target.at(-1)?.trim() ?? '', start + 2);
    if (end === -1 || Math.abs(end + 1 - start - target.length) > slack) continue;
    const block = lines.slice(start, end + 1);
    const score = likeness(block, target);
    if (!best || score > best.score) best = { block, score };
  }
  return best && best.score >= MIN_LIKENESS ? [best.block.join('\n')] : [];
};

const byWords: Finder = (text, wanted) => {
  const words = squeeze(wanted);
  const pattern = new RegExp(words.replace(/[.*+?^${}()|[\]\\]/g, '\\$&').replaceAll(' ', '\\s+'));
  const inOneLine = text
    .split('\n')
    .flatMap((line) => (squeeze(line) === words ? line : (pattern.exec(line)?.[0] ?? [])));
  const size = wanted.split('\n').length;
  return size > 1 ? [...inOneLine, ...runs(text, size, (run) => squeeze(run.join('\n')) === words)] : inOneLine;
};

const byUnescaping: Finder = (text, wanted) => {
  const plain = unescape(wanted);
  return [plain, ...runs(text, plain.split('\n').length, (run) => unescape(run.join('\n')) === plain)];
};

const FINDERS: Finder[] = [
  (_, wanted) => [wanted],
  byTrimmedLines,
  byFirstAndLastLine,
  byWords,
  byUnescaping,
  (_, wanted) => [wanted.trim()],
];

/** Undefined if no passage is found, or none that is there only once. */
export function replaceText(text: string, old: string, next: string, all: boolean): string | undefined {
  for (const find of FINDERS) {
    for (const passage of find(text, old)) {
      const at = text.indexOf(passage);
      if (at === -1) continue;
      // As in opencode, "$&" and its like are expanded here, and only here.
      if (all) return text.replaceAll(passage, next);
      if (at === text.lastIndexOf(passage)) return text.slice(0, at) + next + text.slice(at + passage.length);
    }
  }
  return undefined;
}
