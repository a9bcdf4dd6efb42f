import { existsSync, readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { expect, it } from 'vitest';
import { harnessById } from '../../../src/harnesses';
import { ofType } from '../bench.mjs';
import { COMPLETED, leaveEditsOpen, startEdit } from './steps.mjs';

export function edits(driver, shared) {
  const { tools } = driver;

  it('waits for approval, and then writes what the preview showed', async () => {
    const { bench, agent } = await shared();
    const { turn, approval, file, before } = await startEdit(bench, agent, driver);
    expect(await readFile(file, 'utf8')).toBe(before);
    expect(approval.action.edits).toMatchObject([{ path: file }]);
    expect(approval.action.edits[0].apply(before)).toBe('one\n2\nthree\n');

    agent.connection.decide(approval.id, { allow: true });
    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(COMPLETED);
    expect(await readFile(file, 'utf8')).toBe('one\n2\nthree\n');
    expect(rows).toMatchObject([
      { kind: 'read', paths: [file], status: 'completed' },
      { kind: 'edit', paths: [file], status: 'completed', id: approval.toolId },
    ]);
  });

  it('previews a new file', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('new folder/new.txt');
    bench.model.script('make it', [{ tool: tools.write(file, 'costs $& and $1\n') }]);
    const turn = agent.send('make it', { onApproval: leaveEditsOpen });
    const { id, action } = await turn.next('approval', (event) => event.action.kind === 'edit');
    expect(existsSync(file)).toBe(false);

    agent.connection.decide(id, { allow: true });
    expect(await turn.done()).toMatchObject({ end: COMPLETED, tools: [{ title: 'Write' }] });
    expect(action.edits[0].apply(null)).toBe(await readFile(file, 'utf8'));
  });

  it('that does not fit the file leaves a failed row with the reason', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('no fit.txt', 'one\n');
    bench.model.script('miss it', [{ tool: tools.read(file) }, { tool: tools.edit(file, 'absent words', 'two') }]);
    const { end, tools: rows } = await agent.turn('miss it');
    expect(end).toEqual(COMPLETED);
    expect(rows).toMatchObject([{ kind: 'read' }, { kind: 'edit', title: 'Edit', status: 'failed', paths: [file] }]);
    expect(rows[1].output).not.toBe('');
  });

  it('previews the whole file, whatever its line endings and BOM, also where it is overwritten', async () => {
    const { bench, agent } = await shared();
    const lines = ['head', ...Array.from({ length: 40 }, (_, index) => `    line ${index};`), 'tail', ''];
    const texts = { lf: lines.join('\n'), crlf: lines.join('\r\n'), bom: `\uFEFF${lines.join('\r\n')}` };
    const changes = {
      edit: (file) => tools.edit(file, 'line 20;', 'changed;'),
      write: (file) => tools.write(file, 'a\nb\n'),
    };
    const steps = [];
    const before = new Map();
    for (const [how, change] of Object.entries(changes)) {
      for (const [name, text] of Object.entries(texts)) {
        const file = await bench.file(`preview-${how}-${name}.txt`, text);
        before.set(file, text);
        steps.push({ tool: tools.read(file) }, { tool: change(file) });
      }
    }
    bench.model.script('change them all', steps);
    const shown = {};
    const onApproval = ({ action }) => {
      for (const { path, apply } of action.edits ?? []) {
        shown[path] = { untouched: readFileSync(path, 'utf8') === before.get(path), text: apply(before.get(path)) };
      }
      return { allow: true };
    };
    const { end, events } = await agent.turn('change them all', { onApproval });

    expect(end).toEqual(COMPLETED);
    expect(ofType(events, 'approval').filter(({ action }) => action.kind === 'edit')).toHaveLength(before.size);
    for (const [file, text] of before) {
      expect.soft(shown[file], file).toEqual({ untouched: true, text: readFileSync(file, 'utf8') });
      expect(shown[file].text).not.toBe(text);
    }
  });

  it('writes nothing when rejected, and tells the model why if the harness claims to', async () => {
    const { bench, agent } = await shared();
    const { turn, approval, file, before } = await startEdit(bench, agent, driver);
    agent.connection.decide(approval.id, { allow: false, reason: 'Numbers are spelt out here.' });
    agent.connection.decide(approval.id, { allow: true });

    const { end, tools: rows } = await turn.done();
    expect(end).toEqual(COMPLETED);
    expect(rows.at(-1)).toMatchObject({ kind: 'edit', status: 'rejected' });
    expect(await readFile(file, 'utf8')).toBe(before);
    const { rejectReasons } = harnessById(bench.profile.harness).capabilities;
    if (rejectReasons) expect(JSON.stringify(bench.lastRequest().body)).toContain('spelt out here');
  });

  it('by a shell command asks first, each time', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('log.txt', '');
    await bench.file('append.cjs', "require('fs').appendFileSync('log.txt', 'x');");
    const step = { tool: tools.shell('node append.cjs') };
    bench.model.script('append twice', [step, step]);
    const turn = agent.send('append twice', { onApproval: () => undefined });

    const first = await turn.next('approval');
    expect(first.action).toEqual({ kind: 'command', command: 'node append.cjs' });
    expect(await readFile(file, 'utf8')).toBe('');
    agent.connection.decide(first.id, { allow: true });
    const second = await turn.next('approval', ({ id }) => id !== first.id);
    agent.connection.decide(second.id, { allow: false, reason: 'Once is enough.' });

    expect((await turn.done()).tools).toMatchObject([{ status: 'completed' }, { status: 'rejected' }]);
    expect(await readFile(file, 'utf8')).toBe('x');
  });
}
