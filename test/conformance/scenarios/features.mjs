// What an agent does beyond text and tools. Where a driver's `limits` rule one out, the manual's table says why.
import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { eventually } from '../../support/processes.mjs';
import { joined, ofType } from '../bench.mjs';
import { COMPLETED, expectToGoOn, textsOf } from './steps.mjs';

/** 64 by 64 pixels of one colour: some harnesses drop an image that they think too small. */
const PNG =
  'iVBORw0KGgoAAAANSUhEUgAAAEAAAABACAIAAAAlC+aJAAAAT0lEQVR42u3PQQkAAAgEsItiFKMbzQi+hcEKLNP1WgQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQEBAQELgukDQEP2jv9+gAAAABJRU5ErkJggg==';

function questions({ tools }, shared) {
  it('puts a question to the user, and tells the model the answer or that there was none', async () => {
    const { bench, agent } = await shared();
    bench.model.script('ask me', [...tools.ask('Which colour?', ['Ochre', 'Indigo']), { text: 'Thank you.' }]);
    const lastResult = () => textsOf(bench.lastRequest(), 'tool').at(-1);

    const first = agent.send('ask me');
    const { id, questions: asked } = await first.next('question');
    expect(asked).toMatchObject([{ text: expect.stringContaining('Which colour?'), multiple: false }]);
    expect(asked[0].options.map(({ label }) => label)).toEqual(['Ochre', 'Indigo']);
    agent.connection.answer(id, [['Indigo']]);
    const answered = await first.done();
    expect([answered.end, answered.text, ofType(answered.events, 'approval')]).toEqual([COMPLETED, 'Thank you.', []]);
    expect(answered.tools).toEqual([]);
    expect(lastResult()).toContain('Indigo');
    expect(lastResult()).not.toContain('Ochre');

    const second = agent.send('ask me again');
    agent.connection.answer((await second.next('question')).id);
    expect((await second.done()).end).toEqual(COMPLETED);
    expect(lastResult()).not.toMatch(/Indigo|Ochre/);
  });
}

function todos({ tools }, shared) {
  it('keeps a to-do list, without asking', async () => {
    const { bench, agent } = await shared();
    const list = [
      { text: 'Read', status: 'done' },
      { text: 'Fix', status: 'active' },
      { text: 'Test', status: 'pending' },
    ];
    bench.model.script('keep a list', tools.todos(list));
    const { end, events, tools: rows } = await agent.turn('keep a list');
    expect([end, ofType(events, 'approval'), rows]).toEqual([COMPLETED, [], []]);
    expect(ofType(events, 'plan').at(-1).todos).toEqual(list);
  });
}

function plans({ tools }, shared) {
  it('proposes a plan, and still asks before the edits that follow', async () => {
    const { bench, agent } = await shared();
    const file = await bench.file('planned.txt');
    bench.model.script('plan it', [...tools.plan('# The plan\n\nWrite one file.'), { tool: tools.write(file, 'x\n') }]);
    const { end, events } = await agent.turn('plan it');

    expect(end).toEqual(COMPLETED);
    expect(ofType(events, 'approval').map(({ action }) => action)).toMatchObject([
      { kind: 'plan', text: expect.stringContaining('# The plan\n\nWrite one file.') },
      { kind: 'edit', edits: [{ path: file }] },
    ]);
    expect(existsSync(file)).toBe(true);
  });

  it('is not left in a planning mode of its own by a plan that is rejected, or never proposed', async () => {
    const { bench, agent } = await shared();
    const steps = tools.plan('# A poor plan');
    const onApproval = ({ action }) => ({ allow: action.kind !== 'plan', reason: 'No.' });
    for (const [name, planning] of Object.entries({ rejected: steps, dropped: steps.slice(0, -1) })) {
      const file = await bench.file(`after-${name}.txt`);
      bench.model.script(`a plan to be ${name}`, planning);
      bench.model.script(`work after it was ${name}`, [{ tool: tools.write(file, 'x\n') }]);
      expect((await agent.turn(`a plan to be ${name}`, { onApproval })).end).toEqual(COMPLETED);
      const { events } = await agent.turn(`work after it was ${name}`);
      expect([ofType(events, 'approval').length, existsSync(file)], name).toEqual([1, true]);
    }
  });
}

function subAgents({ tools, limits = {} }, shared) {
  it("asks before a sub-agent's command, and keeps that agent's words out of the answer", async () => {
    const { bench, agent } = await shared();
    await bench.file('errand.cjs', "require('fs').writeFileSync('errand.txt', '');");
    const errand = [{ tool: tools.shell('node errand.cjs') }, { text: 'Errand done.', usage: { output: 1000 } }];
    bench.model.script('run the errand', errand);
    bench.model.script('hand it over', [...tools.delegate('run the errand'), { text: 'It is back.' }]);
    const { end, events, tools: rows } = await agent.turn('hand it over');

    expect(end).toEqual(COMPLETED);
    expect(existsSync(await bench.file('errand.txt'))).toBe(true);
    const asked = ofType(events, 'approval').map(({ action }) => action);
    expect(asked).toEqual([{ kind: 'command', command: 'node errand.cjs' }]);
    const own = events.filter(({ parent }) => !parent);
    expect(joined(own, 'text')).toContain('It is back.');
    expect(joined(own, 'text')).not.toContain('Errand done.');
    expect(rows[0]).toMatchObject({ kind: 'agent', title: 'Delegate', status: 'completed', output: 'Errand done.' });
    const nested = rows.filter(({ parent }) => parent === rows[0].id);
    expect(nested).toMatchObject(limits.subAgentSteps ? [] : [{ kind: 'command', status: 'completed' }]);
    // Its tokens are the user's too, but only once.
    expect(ofType(events, 'usage').reduce((sum, { usage }) => sum + (usage.output ?? 0), 0)).toBeLessThan(2000);
  });
}

function wakes({ tools }, shared) {
  it('starts a turn by itself when its background work ends', async () => {
    const { bench, agent } = await shared();
    await bench.file('wait.cjs', "setInterval(() => require('fs').existsSync('go') && process.exit(), 20);");
    bench.model.script('start it', tools.background('node wait.cjs'));
    expect((await agent.turn('start it')).end).toEqual(COMPLETED);
    const from = agent.events.length;
    await bench.file('go', '');

    const later = () => agent.events.slice(from).filter(({ type }) => type !== 'thread');
    await eventually(() => ofType(later(), 'turn-end').length > 0, 'a turn of its own', 60_000);
    expect([later()[0], joined(later(), 'text'), later().at(-1)]).toEqual([{ type: 'turn-start' }, 'OK', COMPLETED]);
    await expectToGoOn(bench, agent);
  });
}

export function features(driver, shared) {
  const { limits = {} } = driver;
  for (const [name, scenario] of Object.entries({ questions, todos, plans, subAgents, wakes })) {
    if (!limits[name]) scenario(driver, shared);
  }

  it(limits.images ? 'refuses an image, and does not drop it' : 'shows the model an image', async () => {
    const { bench, agent } = await shared();
    const images = [{ mimeType: 'image/png', data: PNG }];
    const { end } = await agent.turn('what is this?', { images, context: ['<note>A picture.</note>'] });
    if (limits.images) return expect(end.error.message).toMatch(/image/);
    expect(end).toEqual(COMPLETED);
    // A harness may encode it anew, as PNG, JPEG or WebP.
    expect(JSON.stringify(bench.lastRequest().body)).toMatch(/[",](iVBORw0KGg|\/9j\/|UklGR)/);
    expect(textsOf(bench.lastRequest(), 'user').join()).toContain('what is this?');
  });
}
