import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { ofType } from '../bench.mjs';
import { COMPLETED, leaveEditsOpen, startEdit } from './steps.mjs';

const BOM = '\uFEFF';

/** A harness that reads by a command asks about reads too. */
const isEdit = ({ action }) => action.kind === 'edit';

/** The file's text (null if absent) and the user's. */
const CASES = {
  plain: ['one\ntwo\n', 'one\nmine\n'],
  crlf: ['one\r\ntwo\r\n', 'one\r\nmine\r\nmore\r\n'],
  'to-crlf': ['one\ntwo\n', 'one\r\nmine\r\n'],
  'to-lf': ['one\r\ntwo\r\n', 'one\ntwo\n'],
  mixed: ['one\r\ntwo\nthree\r\n', 'one\nmine\r\nthree\r'],
  bom: [`${BOM}one\r\ntwo\r\n`, `${BOM}one\r\nmine\r\n`],
  'bom-added': ['one\ntwo\n', `${BOM}mine\n`],
  'bom-removed': [`${BOM}one\ntwo\n`, 'mine\n'],
  'no-final-newline': ['one\ntwo\n', 'one  \nmine\t'],
  quotes: ['“one” it’s\ntwo\n', '"one" it\'s “mine” ‘too’\n'],
  dollars: ['one\ntwo\n', "$& $1 $$ $` $'\n"],
  emptied: ['one\ntwo\n', ''],
  unchanged: ['one\ntwo\n', 'one\ntwo\n'],
  'new/file': [null, `${BOM}mine\r\nmore`],
  'new/empty': [null, ''],
};

/** Has the agent propose each case by its edit tool and by its write tool, and gives the user's text instead. */
export async function expectAmendments(bench, agent, { tools }) {
  for (const how of ['edit', 'write']) {
    const cases = new Map();
    for (const [name, [before, content]] of Object.entries(CASES)) {
      cases.set(await bench.file(`amended-${how}/${name}.txt`, before ?? undefined), { before, content });
    }
    const reads = [...cases].flatMap(([file, { before }]) => (before === null ? [] : tools.read(file)));
    const changes = [...cases].map(([file, { before }]) =>
      how === 'write' ? tools.write(file, 'proposed\n') : tools.edit(file, before === null ? '' : 'two', 'proposed'),
    );
    bench.model.script(`${how} them all`, [{ tool: reads }, { tool: changes }, { text: 'Went on.' }]);
    const onApproval = ({ action }) => ({ allow: true, content: cases.get(action.edits?.[0].path)?.content });
    const { end, events, text, tools: rows } = await agent.turn(`${how} them all`, { onApproval });

    expect([end, text]).toEqual([COMPLETED, 'Went on.']);
    for (const [file, { content }] of cases) {
      expect.soft(await readFile(file).catch(() => 'absent'), file).toEqual(Buffer.from(content));
    }
    expect(
      ofType(events, 'approval')
        .filter(isEdit)
        .map(({ action }) => action.amendable),
    ).toEqual(changes.map(() => true));
    expect(rows.map(({ status }) => status)).toEqual([...reads, ...changes].map(() => 'completed'));
  }
}

export function amending(driver, shared) {
  const { tools, limits = {} } = driver;

  it('is refused for a command, which then does not run', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('unrun.txt', 'as it was');
    await bench.file('unrun.cjs', "require('fs').writeFileSync('unrun.txt', '');");
    bench.model.script('run it', [{ tool: tools.shell('node unrun.cjs') }]);
    const turn = await agent.turn('run it', { onApproval: () => ({ allow: true, content: 'mine' }) });
    expect(turn.tools).toMatchObject([{ status: 'rejected' }]);
    expect(await readFile(file, 'utf8')).toBe('as it was');
  });

  if (limits.amend) {
    it('is not on offer, and neither version is written', async () => {
      const { bench, agent } = await shared();
      const { turn, approval, file, before } = await startEdit(bench, agent, driver);
      expect(approval.action.amendable).toBeFalsy();
      agent.connection.decide(approval.id, { allow: true, content: 'mine\n' });
      expect((await turn.done()).tools.at(-1).status).toBe('rejected');
      expect(await readFile(file, 'utf8')).toBe(before);
    });
    return;
  }

  it("leaves exactly the user's bytes", async () => {
    const { bench, agent } = await shared();
    await expectAmendments(bench, agent, driver);
  });

  it('is written over a file that changed meanwhile; the model is told, and can edit it again', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('twice.txt', 'one\n');
    const read = { tool: tools.read(file) };
    const steps = [read, { tool: tools.write(file, 'two\n') }, read, { tool: tools.edit(file, 'mine', 'ours') }];
    bench.model.script('write and edit', steps);
    const turn = agent.send('write and edit', { onApproval: leaveEditsOpen });
    const first = await turn.next('approval', isEdit);
    await writeFile(file, 'one\nby hand\n');
    agent.connection.decide(first.id, { allow: true, content: 'mine\nby hand\n' });
    agent.connection.decide((await turn.next('approval', (event) => isEdit(event) && event.id !== first.id)).id, {
      allow: true,
    });
    await turn.done();

    expect(await readFile(file, 'utf8')).toBe('ours\nby hand\n');
    expect(JSON.stringify(bench.lastRequest().body)).toMatch(/saved their own version of [^"]*twice\.txt/);
  });

  it('fails if it cannot be written', async () => {
    const { bench, agent } = await shared();
    const { turn, approval, file } = await startEdit(bench, agent, driver);
    await rm(file);
    await mkdir(file);
    agent.connection.decide(approval.id, { allow: true, content: 'mine\n' });
    const { tools: rows } = await turn.done();
    expect(rows.at(-1)).toMatchObject({ status: 'failed', output: expect.stringContaining('could not be saved') });
  });
}
