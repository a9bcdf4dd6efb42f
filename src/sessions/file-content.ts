// Tells text from images and from other bytes, reading no more of a file than can be used.
import { open, stat } from 'node:fs/promises';
import { encodingOf, MAX_IMAGE_BYTES } from '../core/composer';

export type FileContent =
  | { kind: 'text'; text: string }
  | { kind: 'image'; mimeType: string; bytes: Buffer }
  | { kind: 'long-text' | 'large-image' | 'binary' | 'folder' | 'missing' };

const SIGNATURES: [RegExp, string][] = [
  [/^\x89PNG\r\n/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
];
/** As far as git looks for a zero byte. */
const HEAD_BYTES = 8000;

export function imageTypeOf(bytes: Buffer): string | undefined {
  const start = bytes.toString('latin1', 0, 12);
  return SIGNATURES.find(([signature]) => signature.test(start))?.[1];
}

/** @param room the most bytes of text that are wanted @throws if it is there but cannot be read */
export async function readContent(path: string, room: number): Promise<FileContent> {
  const stats = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'ENOENT' && error.code !== 'ENOTDIR') throw error;
  });
  if (!stats) return { kind: 'missing' };
  if (stats.isDirectory()) return { kind: 'folder' };
  // Opening a pipe would wait for ever.
  if (!stats.isFile()) return { kind: 'binary' };
  const file = await open(path);
  try {
    const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES), 0, HEAD_BYTES, 0);
    const head = buffer.subarray(0, bytesRead);
    const mimeType = imageTypeOf(head);
    if (mimeType && stats.size > MAX_IMAGE_BYTES) return { kind: 'large-image' };
    if (mimeType) return { kind: 'image', mimeType, bytes: await file.readFile() };
    const encoding = encodingOf(head);
    if (!encoding) return { kind: 'binary' };
    if (stats.size > room) return { kind: 'long-text' };
    return { kind: 'text', text: new TextDecoder(encoding).decode(await file.readFile()) };
  } finally {
    await file.close();
  }
}
