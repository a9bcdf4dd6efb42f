// A window that is killed at a chosen moment. kill.test.js bundles it and runs it as a process of its own.
import fs from 'node:fs';
import { Git } from '../../../src/changes/git';
import { Folders } from '../../../src/changes/folders';
import { SessionChanges } from '../../../src/changes/session-changes';
import { DEFAULT_LIMITS } from '../../../src/changes/state';

const { root, storage, job, edits, kill } = JSON.parse(process.argv[2]);

/** Dies just before or after the `nth` call of an `fs` function whose arguments match `pattern`. */
function arm() {
  const real = fs[kill.call];
  let calls = 0;
  fs[kill.call] = (...args) => {
    const due = new RegExp(kill.pattern).test(args.join(' ')) && ++calls === kill.nth;
    if (due && !kill.after) process.kill(process.pid, 'SIGKILL');
    const result = real(...args);
    if (due) process.kill(process.pid, 'SIGKILL');
    return result;
  };
}

async function main() {
  const buffers = { unsaved: async () => undefined };
  const folders = new Folders(storage, new Git(process.env), buffers, () => DEFAULT_LIMITS);
  const changes = new SessionChanges(folders, 'A', [root]);
  if (job !== 'end') arm();
  if (job === 'undo') return changes.undo({}, 'killed');
  if (job === 'redo') return changes.redo('op');
  await changes.claim(new AbortController().signal, () => {});
  const recording = await changes.record('killed');
  for (const name of edits) fs.appendFileSync(`${root}/${name}`, 'killed turn\n');
  arm();
  return recording.end();
}

void main();
