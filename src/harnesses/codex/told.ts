// Codex writes added instructions into a thread's history as it begins, and passes over other ones on a resume. So
// Hitch notes which each thread has had, and adds the new ones after a change to the profile or to AGENTS.md.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { ensureFile } from '../generated';
import type { Launch } from '../harness';
import type { Rpc } from './rpc';

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);
const NONE = hashOf('');

/** The parameters of `thread/inject_items`: words for the model that start no turn, and that the chat does not show. */
export const note = (threadId: string, text: string): object => ({
  threadId,
  items: [{ type: 'message', role: 'developer', content: [{ type: 'input_text', text }] }],
});

/** @param thread just opened, with these instructions among its settings */
export async function keepTold(rpc: Rpc, launch: Launch, thread: { id: string; resumed: boolean }, instructions = '') {
  const fileOf = (id: string) => join(launch.home, 'hitch', 'told', hashOf(id));
  const current = hashOf(instructions);
  let told = [current];
  if (launch.resume && thread.resumed) {
    told = (await readFile(fileOf(launch.resume), 'utf8').catch(() => NONE)).split('\n');
    // A fork may be cut back to before a change.
    if ((launch.forkAt ? told : told.slice(-1)).some((each) => each !== current)) {
      const text = `The added instructions of the user and the project have changed. They are now:\n\n${instructions || 'None.'}`;
      await rpc.call('thread/inject_items', note(thread.id, text));
      told.push(current);
    }
  }
  if (told.join() !== NONE) await ensureFile(fileOf(thread.id), told.join('\n'));
}
