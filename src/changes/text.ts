// Bytes as lines and back, exactly. Nothing is decoded that could not be encoded again.
import type { Content } from './state';

export interface Text {
  /** `bytes` is any ASCII-compatible encoding, held as one character a byte. */
  encoding: 'bytes' | 'utf16le' | 'utf16be';
  /** The UTF-8 mark is kept apart from the first line, so that it stays first whatever moves. */
  bom: boolean;
  /** Each with its line ending; only the last may lack one. */
  lines: string[];
}

const UTF8_BOM = '\xef\xbb\xbf';

export const splitLines = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** `undefined` for what has no lines: a link, a binary file, no file. */
export function toText(content: Content | null): Text | undefined {
  if (!content || content.link) return undefined;
  const { bytes } = content;
  const mark = bytes.length >= 2 ? bytes.readUInt16BE(0) : 0;
  if ((mark === 0xfffe || mark === 0xfeff) && bytes.length % 2 === 1) return undefined;
  if (mark === 0xfffe) return { encoding: 'utf16le', bom: false, lines: splitLines(bytes.toString('utf16le', 2)) };
  if (mark === 0xfeff) {
    return { encoding: 'utf16be', bom: false, lines: splitLines(Buffer.from(bytes).swap16().toString('utf16le', 2)) };
  }
  if (bytes.includes(0)) return undefined;
  const bom = bytes.toString('latin1', 0, 3) === UTF8_BOM;
  return { encoding: 'bytes', bom, lines: splitLines(bytes.toString('latin1', bom ? 3 : 0)) };
}

export function toBytes({ encoding, bom, lines }: Text): Buffer {
  if (encoding === 'bytes') return Buffer.from((bom ? UTF8_BOM : '') + lines.join(''), 'latin1');
  const bytes = Buffer.from('\ufeff' + lines.join(''), 'utf16le');
  return encoding === 'utf16be' ? bytes.swap16() : bytes;
}
