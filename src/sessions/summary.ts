// What lists need of a session, kept beside its journal so that they need not read it. The journal is the truth.
import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { journalPath, type Journal } from './journal';

const schema = z.object({
  version: z.literal(1),
  title: z.string().optional(),
  folders: z.array(z.string()),
  copy: z.object({ dir: z.string(), places: z.array(z.object({ from: z.string(), to: z.string() })) }).optional(),
  parent: z.string().optional(),
  readOnly: z.boolean().optional(),
  delegated: z.object({ name: z.string(), depth: z.number(), guards: z.array(z.string()) }).optional(),
  profile: z.string().optional(),
  createdAt: z.number(),
  updatedAt: z.number(),
  comments: z.number().optional(),
  rewinds: z.array(z.object({ op: z.string(), at: z.number(), covered: z.boolean().optional() })).optional(),
  /** How the last turn ended. `open`: it is running, or was cut off. */
  last: z.enum(['open', 'completed', 'stopped', 'failed']).optional(),
  /** The last turn was cut off by the end of its window. */
  cut: z.boolean().optional(),
  /** The size of the journal that it sums up. */
  bytes: z.number().optional(),
});

export type Summary = z.infer<typeof schema>;

export function summaryOf({ transcript, bytes }: Journal): Summary {
  const { title, folders, settings, createdAt, updatedAt, turn, items, comments } = transcript;
  const covered = new Set([...transcript.rewinds.values()].flatMap(({ covers }) => covers));
  const rewinds = [...transcript.rewinds].map(([op, { at, before }]) => ({
    op,
    at,
    covered: before && covered.has(op),
  }));
  const ended = turn ? undefined : items.findLast((item) => item.kind === 'end');
  return {
    version: 1,
    title,
    folders,
    ...transcript.nature,
    profile: settings?.profile,
    createdAt,
    updatedAt,
    comments: comments.length,
    rewinds,
    last: turn ? 'open' : ended?.end.status,
    cut: ended?.cut,
    bytes,
  };
}

export function readSummary(dir: string): Summary | undefined {
  try {
    return schema.parse(JSON.parse(readFileSync(join(dir, 'summary.json'), 'utf8')));
  } catch {
    return undefined;
  }
}

/** Whether the journal has gone on: in another window, or just before a kill. */
export function isStale(dir: string, { bytes, last }: Summary): boolean {
  const journal = statSync(journalPath(dir), { throwIfNoEntry: false });
  return journal !== undefined && (bytes === undefined ? last === 'open' : bytes !== journal.size);
}

export function writeSummary(dir: string, summary: Summary): void {
  writeFileAtomic.sync(join(dir, 'summary.json'), JSON.stringify(summary), { fsync: false, mode: 0o600 });
}
