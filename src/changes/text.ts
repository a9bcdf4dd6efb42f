// Bytes as lines and back, exactly. Nothing is decoded that could not be encoded again.
// The ledger's marks count these lines, so where a line ends must not change.
import type { Content } from './state';

export interface Text {
  /** `bytes` is any ASCII-compatible encoding, held as one character a byte. */
  encoding: 'bytes' | 'utf16le' | 'utf16be';
  /** The byte-order mark is kept apart from the first line, so that it stays first whatever moves. */
  bom: boolean;
  /** Each with its line ending; only the last may lack one. */
  lines: string[];
}

const UTF8_BOM = '\xef\xbb\xbf';
const SAMPLE_UNITS = 512;

/** A carriage return alone ends a line too, as it does in the editor. */
export const splitLines = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];

export function endingOf(line = ''): string {
  if (line.endsWith('\n')) return line.endsWith('\r\n') ? '\r\n' : '\n';
  return line.endsWith('\r') ? '\r' : '';
}

/** A line that has no ending gets none. */
export function withEnding(lines: readonly string[], ending: string): string[] {
  return lines.map((line) => {
    const own = endingOf(line);
    return own && own !== ending ? line.slice(0, -own.length) + ending : line;
  });
}

/** For comparing lines whatever their kind of ending. */
export const plain = (lines: readonly string[]): string[] => withEnding(lines, '\n');

/** `undefined` for what has no lines: a link, a binary file, no file. */
export function toText(content: Content | null): Text | undefined {
  if (!content || content.link) return undefined;
  const { bytes } = content;
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0;
  const marked = mark === 0xfffe ? 'utf16le' : mark === 0xfeff ? 'utf16be' : undefined;
  if (!marked && !bytes.includes(0)) {
    const bom = bytes.toString('latin1', 0, 3) === UTF8_BOM;
    return { encoding: 'bytes', bom, lines: splitLines(bytes.toString('latin1', bom ? 3 : 0)) };
  }
  if (bytes.length % 2 === 1) return undefined;
  const encoding = marked ?? (['utf16le', 'utf16be'] as const).find((order) => readsAsText(bytes, order));
  return encoding && { encoding, bom: !!marked, lines: splitLines(decode(bytes.subarray(marked ? 2 : 0), encoding)) };
}

const decode = (bytes: Buffer, order: 'utf16le' | 'utf16be') =>
  (order === 'utf16be' ? Buffer.from(bytes).swap16() : bytes).toString('utf16le');

/** UTF-16 without a mark: it starts mostly in ASCII, has a line ending, and has no other control characters. */
function readsAsText(bytes: Buffer, order: 'utf16le' | 'utf16be'): boolean {
  const sample = decode(bytes.subarray(0, 2 * SAMPLE_UNITS), order);
  if (sample.replace(/[^\t\n\r -~]/g, '').length * 2 <= sample.length) return false;
  const text = decode(bytes, order);
  return /[\r\n]/.test(text) && !/[^\t\n\f\r -\uffff]/.test(text);
}

export function toBytes({ encoding, bom, lines }: Text): Buffer {
  if (encoding === 'bytes') return Buffer.from((bom ? UTF8_BOM : '') + lines.join(''), 'latin1');
  const bytes = Buffer.from((bom ? '\ufeff' : '') + lines.join(''), 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}
