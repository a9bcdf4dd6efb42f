import { closeSync, fstatSync, openSync, readSync } from 'node:fs';

/** What a file holds from an offset on, for those who follow one as it grows. Nothing if it is not there. */
export function readFrom(file: string, offset: number, limit = Infinity): Buffer {
  let fd;
  try {
    fd = openSync(file, 'r');
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
    return Buffer.alloc(0);
  }
  try {
    const bytes = Buffer.allocUnsafe(Math.min(limit, Math.max(0, fstatSync(fd).size - offset)));
    return bytes.subarray(0, readSync(fd, bytes, 0, bytes.length, offset));
  } finally {
    closeSync(fd);
  }
}
