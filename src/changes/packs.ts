// Checks git's pack files, and reads what is left of a damaged one. Git itself gives up at the first bad byte.
import { createHash } from 'node:crypto';
import { open } from 'node:fs/promises';
import { inflateSync } from 'node:zlib';
import { Pace } from '../runtime/pace';

const CHECKSUM_BYTES = 20;
export const BLOB = 3;

/** A pack and its index each end with the SHA-1 of all before that. */
export async function hasChecksum(file: string): Promise<boolean> {
  const handle = await open(file);
  try {
    const end = (await handle.stat()).size - CHECKSUM_BYTES;
    if (end <= 0) return false;
    const hash = createHash('sha1');
    const stream = handle.createReadStream({ start: 0, end: end - 1, autoClose: false, highWaterMark: 2 ** 20 });
    for await (const chunk of stream) hash.update(chunk as Buffer);
    const { buffer } = await handle.read(Buffer.alloc(CHECKSUM_BYTES), 0, CHECKSUM_BYTES, end);
    return hash.digest().equals(buffer);
  } finally {
    await handle.close();
  }
}

/** The store has no deltas, so each blob stands alone: its type and size, then a zlib stream with its own checksum. */
function blobAt(pack: Buffer, at: number): { bytes: Buffer; end: number } | undefined {
  let byte = pack[at++] ?? 0;
  if (((byte >> 4) & 7) !== BLOB) return undefined;
  let size = byte & 15;
  for (let unit = 16; byte & 0x80; unit *= 128) size += ((byte = pack[at++] ?? 0) & 0x7f) * unit;
  if (pack[at] !== 0x78) return undefined;
  try {
    const inflated: unknown = inflateSync(pack.subarray(at), { info: true, maxOutputLength: size + 1 });
    const { buffer, engine } = inflated as { buffer: Buffer; engine: { bytesWritten: number } };
    return buffer.length === size ? { bytes: buffer, end: at + engine.bytesWritten } : undefined;
  } catch {
    return undefined;
  }
}

/** Every blob that is still whole, before the damage and after it. */
export async function* salvage(pack: Buffer): AsyncGenerator<Buffer> {
  const pace = new Pace();
  for (let at = 0; at < pack.length;) {
    if (pace.due) await pace.rest();
    const blob = blobAt(pack, at);
    if (blob) yield blob.bytes;
    at = blob?.end ?? at + 1;
  }
}
