// Each field of a profile does what it says, or is refused by name.
import path from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { harnessById, signInCommand } from '../../../src/harnesses';
import { MCP_SERVER, shouted, startMcpServer } from '../../support/mcp-server.mjs';
import { commandLines } from '../../support/processes.mjs';
import { readTree } from '../../support/project.mjs';
import { TEST_KEY } from '../../support/sandbox.mjs';
import { createBench, ofType } from '../bench.mjs';
import { DUNLIN, expectCommands } from './commands.mjs';
import { COMPLETED, textsOf } from './steps.mjs';

const [HEADER, VARIABLE] = ['Bearer secret-of-the-far-server', 'secret-of-the-near-server'];

const SAMPLES = {
  provider: { provider: { baseUrl: 'http://127.0.0.1:9' } },
  effort: { effort: 'high' },
  'home: private': { home: 'private' },
  account: { account: 'work' },
  'projectConfig: true': { projectConfig: true },
  'projectConfig: false': { projectConfig: false },
  instructions: { instructions: 'Added rule: "speak" of $herons.\nAlways.' },
  systemPrompt: { systemPrompt: 'Whole prompt: you are an egret.' },
  skills: { skills: ['~'] },
  mcp: { mcp: { any: { command: ['node'], env: {} } } },
  'tools.builtin: false': { tools: { builtin: false } },
  'tools.web: false': { tools: { web: false } },
};

export function profiles(driver) {
  const { tools, webTools, limits = {} } = driver;
  const { lacks = {}, name } = harnessById(driver.harness);
  const ifAble = (demand, fields = SAMPLES[demand]) => (lacks[demand] ? {} : fields);

  it('is refused, before anything starts, for a field that cannot be honoured', async () => {
    const bench = await createBench(driver);
    const wrong = [
      ...Object.keys(lacks).map((demand) => [
        SAMPLES[demand],
        `"${driver.harness}" cannot honour "${demand.split(':')[0]}"`,
      ]),
      [{ skills: [path.join(bench.sandbox.root, 'gone')] }, '"skills"'],
      [{ mcp: { db: { command: ['no-such-server'], env: {} } } }, '"mcp'],
    ];
    for (const [fields, words] of wrong) {
      const failure = { kind: 'bad-profile', message: expect.stringContaining(words) };
      await expect(bench.start(fields)).rejects.toMatchObject({ failure });
    }
    expect(bench.logged.filter((line) => line.startsWith(`Started ${name}`))).toEqual([]);
  });

  it('gives its instructions, skills, servers and tools to its own process and to no other', async () => {
    const bench = await createBench(driver);
    const far = await startMcpServer();
    onTestFinished(far.close);
    const skill = '---\nname: plover\ndescription: Counts the plovers on a beach\n---\nCount them twice.\n';
    const skillFile = await bench.file(path.join(bench.sandbox.home, 'my skills/plover/SKILL.md'), skill);
    await bench.file(path.join(bench.sandbox.home, 'my skills/dunlin/SKILL.md'), DUNLIN);
    const near = { command: ['node', MCP_SERVER], env: { SHOUT_SECRET: VARIABLE } };
    const broken = { command: ['node', '--version'], env: {} };
    const rich = await bench.start({
      ...ifAble('instructions'),
      ...ifAble('skills', { skills: ['~/my skills'] }),
      ...ifAble('tools.web: false'),
      mcp: { far: { url: far.url, headers: { Authorization: HEADER } }, near, broken },
    });
    // On the same home, and before the first has had a prompt.
    const bare = await bench.start({ ...ifAble('systemPrompt'), ...ifAble('tools.builtin: false'), mcp: { near } });
    const shout = (server, word) => tools.mcp(server, 'shout', { word });

    bench.model.script('call both', [
      { tool: tools.read(skillFile) },
      ...shout('far', 'hello'),
      ...shout('near', 'again'),
    ]);
    const both = await rich.turn('call both');
    const first = bench.lastRequest();
    const sent = JSON.stringify(first.body);
    expect(both.end).toEqual(COMPLETED);
    expect(textsOf(first, 'tool').join()).toContain(shouted('hello', HEADER));
    expect(textsOf(first, 'tool').join()).toContain(shouted('again', VARIABLE));
    expect(both.tools.at(-1)).toMatchObject({ title: 'near: shout', status: 'completed' });
    expect(textsOf(first, 'tool').join()).toContain('Count them twice');
    expect(ofType(both.events, 'approval').map(({ action }) => action)).toMatchObject(
      ['far', 'near'].map((server) => ({ kind: 'other', title: expect.stringMatching(`^${server}: shout`) })),
    );
    expect(ofType(both.events, 'approval').map(({ action }) => action.mcp)).toEqual(
      ['far', 'near'].map((server) => ({ server, tool: 'shout' })),
    );
    expect(ofType(both.events, 'notice').map(({ text }) => text)).toEqual(
      limits.serverFailures ? [] : [expect.stringMatching(/^The MCP server "broken" did not start: .{1,201}$/)],
    );
    expect(both.text).toBe('OK');
    expect(sent.includes(JSON.stringify(SAMPLES.instructions.instructions).slice(1, -1))).toBe(!lacks.instructions);
    expect(sent.includes('Counts the plovers')).toBe(!lacks.skills);
    expect(sent).not.toContain('egret');
    if (!lacks['tools.web: false']) expect(first.tools.filter((tool) => webTools?.test(tool))).toEqual([]);
    await expectCommands(bench, rich, driver);

    bench.model.script('call one', [...shout('near', 'alone'), { tool: tools.shell('touch by-a-builtin') }]);
    const one = await bare.turn('call one');
    const second = bench.lastRequest();
    expect(textsOf(second, 'tool').join()).toContain(shouted('alone', VARIABLE));
    expect(JSON.stringify(second.body)).not.toMatch(/herons|plovers/);
    expect(second.system.includes(SAMPLES.systemPrompt.systemPrompt)).toBe(!lacks.systemPrompt);
    if (!lacks.systemPrompt) expect(second.system.length).toBeLessThan(first.system.length);
    expect(one.tools.some(({ kind, status }) => kind === 'command' && status === 'completed')).toBe(
      Boolean(lacks['tools.builtin: false']),
    );

    const visible = [commandLines(rich.pid), commandLines(bare.pid), bench.logged, rich.events, bare.events];
    await Promise.all([rich.connection.close(), bare.connection.close()]);
    const generated = Object.entries(readTree(bench.host.homes)).filter(([file]) =>
      /^[^/]+\/[^/]+\/hitch\//.test(file),
    );
    for (const secret of [TEST_KEY, HEADER.split(' ')[1], VARIABLE]) {
      expect(JSON.stringify([visible, generated]).includes(secret), secret).toBe(false);
    }
  });

  if (lacks.account) return;
  it('keeps the sign-in of one account from another', async () => {
    const bench = await createBench(driver);
    const as = (account) => ({ provider: undefined, model: undefined, account });
    await driver.signIn(await signInCommand(bench.host, { ...bench.profile, ...as('work') }));
    const loginOf = (account) =>
      bench.start(as(account)).then(
        ({ connection }) => connection.login(),
        ({ failure }) => ({ state: failure.kind, failure }),
      );

    const [work, other] = await Promise.all([loginOf('work'), loginOf('Work')]);
    expect(work).toMatchObject({ state: 'signed-in', payer: expect.stringMatching(/^(key|subscription)$/) });
    expect(other).toMatchObject({ state: 'signed-out' });
    // Some open a session all the same.
    const advice = 'Sign in, or give a profile a key with "Hitch: New Profile".';
    if (other.failure) expect(other.failure.message).toBe(`${name} is not signed in. ${advice}`);
    expect(Object.keys(readTree(bench.sandbox.home)).filter((file) => !file.endsWith('/'))).toEqual([]);
  });
}
