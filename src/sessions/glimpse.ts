// The last turns of a long session, to look at while the whole journal is read.
import { statSync } from 'node:fs';
import type { Item } from '../core/items';
import { Transcript } from '../core/transcript';
import { journalFile } from './journal';
import { replay } from './replay';

/** In bytes. A shorter journal is read in the time that a glimpse takes to draw. */
const LONG = 2 * 2 ** 20;
const END = 2 ** 18;

/** Nothing if the journal is short, or if its end alone may not be what the chat will show. */
export function glimpseOf(dir: string): Item[] | undefined {
  const file = journalFile(dir);
  const size = statSync(file.file, { throwIfNoEntry: false })?.size ?? 0;
  if (size < LONG) return undefined;
  file.offset = size - END;
  const records = file.readNew();
  if (records.some(({ type }) => type === 'rewind' || type === 'unrewind' || type === 'history')) return undefined;
  const start = records.findIndex(({ type }) => type === 'turn-start');
  const transcript = new Transcript();
  for (const record of records.slice(Math.max(0, start))) replay(transcript, record);
  return transcript.items.length > 0 ? transcript.items : undefined;
}
