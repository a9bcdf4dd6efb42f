// What a path holds: by reference as the ledger records it, or with its bytes.
import { createHash } from 'node:crypto';
import { fits } from '../runtime/shape';

export interface Captured {
  /** The id of the bytes in the store. For a link, they are its target. */
  blob: string;
  /** All permission bits, not only the one that git keeps. */
  mode: number;
  link?: true;
}

export type Gap = 'too-large' | 'store-full' | 'unreadable';

/** A file whose bytes are not in the store. Its stamp still shows when it changes. */
export interface Uncaptured {
  gap: Gap;
  stamp: string;
}

/** `null` is proven absence. */
export type FileState = Captured | Uncaptured | null;

export interface Content {
  bytes: Buffer;
  mode: number;
  link?: true;
}

export const isUncaptured = (state: FileState | Content | undefined): state is Uncaptured => !!state && 'gap' in state;

const CAPTURED = {
  blob: (id: unknown) => typeof id === 'string' && /^[0-9a-f]{40}$/.test(id),
  mode: 'number',
} as const;

/** For what is read from disk. */
export const isState = (value: unknown): boolean =>
  value === null || fits(value, CAPTURED) || fits(value, { gap: 'string' });

export const blobId = (bytes: Buffer): string =>
  createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');

/** The blobs that hold the two sides of these changes. */
export const blobsOf = (changes: readonly { before: FileState; after: FileState }[]): string[] =>
  changes
    .flatMap(({ before, after }) => [before, after])
    .flatMap((state) => (state && 'blob' in state ? state.blob : []));

export function stateOf(content: Content | null): Captured | null {
  return content && { blob: blobId(content.bytes), mode: content.mode, ...(content.link && { link: true }) };
}

export function sameState(a: FileState, b: FileState): boolean {
  if (!a || !b) return a === b;
  if (isUncaptured(a) || isUncaptured(b)) return isUncaptured(a) && isUncaptured(b) && a.stamp === b.stamp;
  return a.blob === b.blob && a.mode === b.mode && a.link === b.link;
}

export const sameBytes = (a: Content | null, b: Content | null): boolean =>
  a && b ? a.link === b.link && a.bytes.equals(b.bytes) : a === b;

export const sameContent = (a: Content | null, b: Content | null): boolean => sameBytes(a, b) && a?.mode === b?.mode;

export interface Limits {
  maxFileBytes: number;
  maxFiles: number;
  maxStoreBytes: number;
}

export const DEFAULT_LIMITS: Limits = { maxFileBytes: 25 * 2 ** 20, maxFiles: 200_000, maxStoreBytes: 4096 * 2 ** 20 };
