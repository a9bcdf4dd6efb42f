// Earlier prompts, for Up. They come from the journals, so deleting a session forgets its prompts.
import { createReadStream } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as z from 'zod';
import type { Session } from '../../sessions/session';

const MAX_PROMPTS = 100;
const MAX_SESSIONS = 30;

const record = z.union([
  z.object({ type: z.literal('turn-start'), prompt: z.string() }).transform(({ prompt }) => prompt),
  z.object({ type: z.literal('steer'), text: z.string() }).transform(({ text }) => text),
]);

function promptIn(line: string): string[] {
  try {
    return /"type":"(turn-start|steer)"/.test(line) ? [record.parse(JSON.parse(line))] : [];
  } catch {
    // A torn line, or a turn that the agent began.
    return [];
  }
}

/** Streamed, since opening a session folds all of its journal and keeps it in memory. */
async function readPrompts({ dir }: Session): Promise<string[]> {
  const prompts: string[] = [];
  const lines = createInterface({ input: createReadStream(join(dir, 'journal.jsonl')), crlfDelay: Infinity });
  for await (const line of lines) prompts.push(...promptIn(line));
  return prompts.slice(-MAX_PROMPTS);
}

export class History {
  private readonly read = new WeakMap<Session, { at: number; prompts: Promise<string[]> }>();

  /** Newest first and each once: those of `current`, then those of the others. */
  async prompts(current: Session | undefined, all: Session[]): Promise<string[]> {
    const found = new Set<string>();
    const add = (prompts: string[]) => prompts.toReversed().forEach((text) => text.trim() && found.add(text));
    const items = current?.journal.transcript.items ?? [];
    add(items.flatMap((item) => (item.kind === 'prompt' || item.kind === 'steer' ? [item.text] : [])));
    const others = all.filter((each) => each !== current).sort((a, b) => b.summary.updatedAt - a.summary.updatedAt);
    for (const session of others.slice(0, MAX_SESSIONS)) if (found.size < MAX_PROMPTS) add(await this.of(session));
    return [...found].slice(0, MAX_PROMPTS);
  }

  private of(session: Session): Promise<string[]> {
    const at = session.summary.updatedAt;
    let known = this.read.get(session);
    if (known?.at !== at) this.read.set(session, (known = { at, prompts: readPrompts(session).catch(() => []) }));
    return known.prompts;
  }
}
