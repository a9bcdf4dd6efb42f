// The CLI does not stream a command's output. After some 3 s it makes the command a task, whose output can be asked for.
import { setTimeout as sleep } from 'node:timers/promises';
import { addedOutput } from '../live-output';
import type { Channel } from './channel';
import { taskOutputSchema } from './wire';

const POLL_MS = 400;

/** Never rejects: the whole output comes with the call's result in any case. */
export async function followOutput(channel: Channel, task: string, runs: () => boolean, show: (delta: string) => void) {
  let before = '';
  while (runs()) {
    const reply = await channel.request('get_task_output', { task_id: task }).catch(() => undefined);
    // The last character may be only half written.
    const output = taskOutputSchema.safeParse(reply).data?.output.replace(/\uFFFD+$/, '');
    if (output === undefined || !runs()) return;
    const delta = output && addedOutput(before, output);
    if (delta) show(delta);
    before = output || before;
    await sleep(POLL_MS, undefined, { ref: false });
  }
}
