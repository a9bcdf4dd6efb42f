// Writes a few small blobs as a git pack with its index. Starting git for them takes longer than a whole scan.
import { createHash, randomUUID } from 'node:crypto';
import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { crc32, deflateSync } from 'node:zlib';
import { BLOB } from './packs';
import { blobId } from './state';

const VERSION = 2;
const PACK_SIGNATURE = 0x5041434b;
const INDEX_SIGNATURE = 0xff744f63;

function words(values: number[]): Buffer {
  const bytes = Buffer.alloc(4 * values.length);
  values.forEach((value, at) => bytes.writeUInt32BE(value, 4 * at));
  return bytes;
}

function sealed(parts: Buffer[]): { bytes: Buffer; checksum: Buffer } {
  const body = Buffer.concat(parts);
  const checksum = createHash('sha1').update(body).digest();
  return { bytes: Buffer.concat([body, checksum]), checksum };
}

function packed(blob: Buffer): Buffer {
  const head = [];
  let byte = (BLOB << 4) | (blob.length & 15);
  for (let rest = blob.length >>> 4; rest > 0; rest >>>= 7) {
    head.push(byte | 0x80);
    byte = rest & 0x7f;
  }
  return Buffer.concat([Buffer.from([...head, byte]), deflateSync(blob, { level: 1 })]);
}

/** Like git, it writes under `tmp_` names, and the index comes last: a pack without one is not seen. */
export function writePack(packs: string, blobs: Buffer[]): void {
  const distinct = new Map(blobs.map((blob) => [blobId(blob), blob]));
  const head = words([PACK_SIGNATURE, VERSION, distinct.size]);
  let end = head.length;
  const objects = [...distinct].map(([id, blob]) => {
    const [bytes, offset] = [packed(blob), end];
    end += bytes.length;
    return { id: Buffer.from(id, 'hex'), bytes, offset };
  });
  const pack = sealed([head, ...objects.map(({ bytes }) => bytes)]);
  const base = join(packs, `pack-${pack.checksum.toString('hex')}`);
  if (existsSync(`${base}.pack`) && existsSync(`${base}.idx`)) return;

  const sorted = objects.toSorted((a, b) => a.id.compare(b.id));
  const index = sealed([
    words([INDEX_SIGNATURE, VERSION]),
    words(Array.from({ length: 256 }, (_, first) => sorted.filter(({ id }) => id.readUInt8() <= first).length)),
    ...sorted.map(({ id }) => id),
    words(sorted.map(({ bytes }) => crc32(bytes))),
    words(sorted.map(({ offset }) => offset)),
    pack.checksum,
  ]);
  const temporary = join(packs, `tmp_${randomUUID()}`);
  // After a power cut, `Store.mend` can do without the index.
  writeFileSync(`${temporary}_pack`, pack.bytes, { mode: 0o600, flush: true });
  writeFileSync(`${temporary}_idx`, index.bytes, { mode: 0o600 });
  renameSync(`${temporary}_pack`, `${base}.pack`);
  renameSync(`${temporary}_idx`, `${base}.idx`);
}
