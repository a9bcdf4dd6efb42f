// What Edit and Write will make of a file. Neither is a plain replacement. Each rule here was observed, and the
// conformance tests compare it with the bytes that the real CLI writes.
import { diffArrays } from 'diff';

const BOM = '\uFEFF';

interface Replacement {
  old_string: string;
  new_string: string;
  replace_all?: boolean;
}

/** Write keeps a file's BOM, but not its line endings. */
export function previewWrite(text: string | null, content: string): string {
  return text?.startsWith(BOM) && content && !content.startsWith(BOM) ? BOM + content : content;
}

/** Undefined where the CLI would refuse the edit, or the result would take too long to work out. */
export function previewEdit(text: string | null, edit: Replacement): string | undefined {
  if (text === null) return edit.old_string === '' ? edit.new_string : undefined;
  const bom = text.startsWith(BOM) ? BOM : '';
  const before = text.slice(bom.length);
  const after = replace(before.replaceAll('\r\n', '\n'), edit);
  const restored = after === undefined ? undefined : restoreLineEndings(before, after);
  return restored === undefined ? undefined : bom + restored;
}

function replace(text: string, { old_string: wanted, new_string: next, replace_all }: Replacement): string | undefined {
  if (wanted === '') return text.trim() === '' ? next : undefined;
  const at = text.includes(wanted) ? text.indexOf(wanted) : straighten(text).indexOf(straighten(wanted));
  if (at === -1) return undefined;
  const found = text.slice(at, at + wanted.length);
  if (!replace_all && text.split(found).length > 2) return undefined;
  // Deleting the end of a line takes its newline too.
  const target = next === '' && !found.endsWith('\n') && text.includes(`${found}\n`) ? `${found}\n` : found;
  return text.split(target).join(found === wanted ? next : curlLike(found, next));
}

const straighten = (text: string) => text.replace(/[‘’]/g, "'").replace(/[“”]/g, '"');

/** Where straight quotes matched curly ones, the new text gets the same kinds of curly quotes. */
function curlLike(found: string, text: string): string {
  const pairs: Record<string, string | undefined> = {
    '"': /[“”]/.test(found) ? '“”' : undefined,
    "'": /[‘’]/.test(found) ? '‘’' : undefined,
  };
  return text.replace(/["']/g, (quote, at: number) => {
    const opens = at === 0 || /[ \t\n\r([{—–]/.test(text.charAt(at - 1));
    return pairs[quote]?.charAt(opens ? 0 : 1) ?? quote;
  });
}

const linesOf = (text: string) => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
const toCrlf = (text: string) => text.replace(/\r?\n/g, '\r\n');
const endsInLf = (line = '') => /(?<!\r)\n$/.test(line);

function restoreLineEndings(before: string, after: string): string | undefined {
  if (!before.includes('\r\n')) return after;
  const lines = linesOf(before);
  const lfCount = lines.filter((line) => endsInLf(line)).length;
  if (lfCount === 0) return toCrlf(after);

  // Mixed endings. Unchanged lines keep theirs; new ones get CRLF only if the file and the place both favour it.
  const mostlyCrlf = lines.filter((line) => line.endsWith('\r\n')).length > lfCount;
  const plain = lines.map((line) => line.replace(/\r\n$/, '\n'));
  const changes = diffArrays(plain, linesOf(after), { timeout: 200 });
  if (!changes) return undefined;
  let result = '';
  let at = 0;
  let replaced: string[] = [];
  for (const { added, removed, value } of changes) {
    if (added) {
      const place = replaced.length > 0 ? replaced : [lines[Math.max(at - 1, 0)]];
      result += mostlyCrlf && !place.some((line) => endsInLf(line)) ? toCrlf(value.join('')) : value.join('');
      continue;
    }
    const old = lines.slice(at, at + value.length);
    at += value.length;
    replaced = removed ? old : [];
    if (!removed) result += old.join('');
  }
  return result;
}
