// What several scenarios do and expect.
import { randomUUID } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { expect } from 'vitest';
import { eventually } from '../../support/processes.mjs';

export const COMPLETED = { type: 'turn-end', status: 'completed' };
export const STOPPED = { type: 'turn-end', status: 'stopped' };

export const leaveEditsOpen = ({ action }) => (action.kind === 'edit' ? undefined : { allow: true });
export const textsOf = (request, role) =>
  request.messages.flatMap((message) => (message.role === role ? message.text : []));

/** Starts a turn whose command runs for minutes, and waits until it does. */
export async function startLongCommand(bench, agent, { tools }) {
  const pidFile = await bench.file('pid.txt', '');
  await bench.file('hold.cjs', "require('fs').writeFileSync('pid.txt', `${process.pid}`); setTimeout(() => {}, 2e5);");
  bench.model.script('hold on', [{ tool: tools.shell('node hold.cjs') }]);
  const turn = agent.send('hold on');
  const pid = await eventually(async () => Number(await readFile(pidFile, 'utf8')), 'the command', 6e4);
  return { turn, pid };
}

/** Starts a turn that edits a file, and waits until it asks. */
export async function startEdit(bench, agent, { tools }) {
  const before = 'one\ntwo\nthree\n';
  const file = await bench.file(`notes-${randomUUID()}.txt`, before);
  bench.model.script('change it', [
    { tool: tools.read(file) },
    { tool: tools.edit(file, 'two', '2') },
    { text: 'End.' },
  ]);
  const turn = agent.send('change it', { onApproval: leaveEditsOpen });
  const approval = await turn.next('approval', ({ action }) => action.kind === 'edit');
  return { turn, approval, file, before };
}

export async function expectToGoOn(bench, agent) {
  bench.model.script('still there', [{ text: 'Still here.' }]);
  expect(await agent.turn('still there?')).toMatchObject({ end: COMPLETED, text: 'Still here.' });
}
