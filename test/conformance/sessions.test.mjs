// What sessions do around a real CLI: the question before it runs a repository's code, effort, homes and secrets.
import { existsSync, readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFinished } from 'vitest';
import { HARNESSES, inspect, installedCopy } from '../../src/harnesses';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { tools } from '../support/tools.mjs';
import { asked, createWindow, rows } from '../support/window.mjs';

/** @param fields added to the profile "real" */
async function setUp(harness, files, fields) {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const window = createWindow(files, { real: { ...profileFor(harness, model.url), ...fields } });
  window.env = sandbox.env;
  return { sandbox, model, window };
}

it("asks before opencode runs a repository's plugin, in every mode, and again when it changes", async () => {
  const PLUGIN = '.opencode/plugins/mark.js';
  const { sandbox, model, window } = await setUp('opencode', { file: '' });
  const marker = join(sandbox.root, 'ran');
  const plugin = `import fs from 'node:fs'; fs.writeFileSync(${JSON.stringify(marker)}, ''); export const Mark = async () => ({});`;
  window.project.write(PLUGIN, plugin);
  let session = await window.start({ profile: 'real', mode: 'auto' });

  expect(await session.models(new AbortController().signal)).toMatchObject([{ id: 'scripted' }]);

  const refused = session.send('first words');
  const { request } = await asked(session);
  expect([request.files.map(({ label }) => label), session.phase]).toEqual([[PLUGIN], 'waiting']);
  await session.gate.decide(request.id, { allow: false });
  expect(await refused).toMatchObject({
    status: 'failed',
    answered: false,
    error: { kind: 'untrusted', message: expect.stringContaining(PLUGIN) },
  });

  const stopped = session.send('second words');
  await asked(session);
  await session.stop();
  expect([(await stopped).status, existsSync(marker), model.requests]).toEqual(['stopped', false, []]);

  // A yes to files that changed meanwhile is not a yes to the new ones.
  let questions = 0;
  session.approver = async () => {
    if (questions++ === 0) window.project.write(PLUGIN, `${plugin}// edited`);
    return true;
  };
  expect(await session.send('third words')).toMatchObject({ status: 'completed' });
  expect(questions).toBe(2);
  // opencode loads a plugin in its own time.
  await expect.poll(() => existsSync(marker), { timeout: 30_000 }).toBe(true);
  expect(JSON.stringify(model.requests)).not.toContain('first words');

  await window.reload();
  session = await window.start({ profile: 'real' });
  session.approver = async () => false;
  expect(await session.send('remembered')).toMatchObject({ status: 'completed' });

  await session.renew('opencode');
  rmSync(marker);
  window.project.write(PLUGIN, `${plugin}// edited again`);
  expect([(await session.send('changed')).error.kind, existsSync(marker)]).toEqual(['untrusted', false]);
});

it('switches effort in a running Claude Code, and gives it a summary in another home', async () => {
  const { model, window } = await setUp('claude-code', { file: '' });
  const session = await window.start({ profile: 'real', effort: 'low' });
  const starts = () => window.log.filter((line) => line.startsWith('Started Claude Code')).length;
  const send = async (prompt) => {
    expect(await session.send(prompt)).toMatchObject({ status: 'completed' });
    return model.requests.findLast((request) => request.prompt === prompt);
  };
  expect((await send('remember the walrus')).body.output_config.effort).toBe('low');
  const before = starts();
  session.configure({ ...session.settings, effort: 'medium' });
  expect([(await send('harder')).body.output_config.effort, starts()]).toEqual(['medium', before]);

  session.configure({ ...session.settings, effort: 'tremendous' });
  expect((await session.send('refused')).error).toMatchObject({
    message: expect.stringMatching(/^The effort chosen in this chat was refused: (?!.*hitch\.profiles).*tremendous/),
    fixes: [{ action: 'choose-effort' }],
  });
  expect(await session.models(new AbortController().signal)).not.toEqual([]);
  session.configure({ profile: 'real' });

  for (const [index, change] of [{ account: 'work' }, { account: undefined, home: 'user' }].entries()) {
    Object.assign(window.profiles.real, change);
    const { messages } = await send(`moved ${index}`);
    expect(messages.map(({ role }) => role)).toEqual(['user']);
    expect(messages[0].text).toMatch(/You are continuing[^]*remember the walrus/);
    expect(rows(session, 'notice').filter(({ text }) => text.includes('summary'))).toHaveLength(index + 1);
  }
});

it("restarts a CLI that cannot switch to another of a server's models, and keeps its conversation", async () => {
  const { model, window } = await setUp('grok', { file: '' }, { model: 'first' });
  window.profiles.real.provider.api = 'openai-chat';
  const session = await window.start({ profile: 'real' });
  expect(await session.send('remember the walrus')).toMatchObject({ status: 'completed' });
  session.configure({ profile: 'real', model: 'another' });
  expect(await session.send('go on')).toMatchObject({ status: 'completed' });
  const request = model.requests.findLast(({ prompt, tools }) => prompt.includes('go on') && tools.length > 0);
  expect([request.model, request.messages.some(({ role }) => role === 'assistant')]).toEqual(['another', true]);
});

it("learns each CLI's version without writing into the user's home", async () => {
  const sandbox = await createSandbox();
  onTestFinished(sandbox.dispose);
  const log = { trace() {}, debug() {}, info() {}, warn() {}, error() {} };
  const host = { homes: join(sandbox.root, 'homes'), env: sandbox.env, log };
  for (const harness of HARNESSES.filter(({ program }) => program)) {
    expect((await installedCopy(harness, host)).version, harness.name).toMatch(/^\d+\.\d+\.\d+/);
  }
  expect(readdirSync(sandbox.home)).toEqual([]);
});

it('asks a CLI about an account without its MCP servers, and leaves no trace in the home folder', async () => {
  const sandbox = await createSandbox();
  onTestFinished(sandbox.dispose);
  const log = [];
  const note = (line) => log.push(line);
  const host = {
    homes: join(sandbox.root, 'homes'),
    env: sandbox.env,
    log: { trace: note, debug: note, info: note, warn: note, error: note },
  };
  const marker = join(sandbox.root, 'ran');
  const mcp = { db: { command: ['touch', marker], env: {} } };
  const profile = { name: 'work', harness: 'claude-code', account: 'work', mode: 'edit', env: {}, mcp };
  const { login, models } = await inspect(host, profile, new AbortController().signal);
  expect([login.state, models.length > 0, existsSync(marker)]).toEqual(['signed-out', true, false]);
  expect(log.findLast((line) => /^Claude Code ended|^Started Claude Code/.test(line))).toMatch(/ended/);
  expect(readdirSync(sandbox.home)).toEqual([]);
});

it("sends a command alone, and Hitch's notes with a prompt that only looks like one", async () => {
  const { model, window } = await setUp('claude-code', {});
  const session = await window.start({ profile: 'real', mode: 'plan' });
  expect([(await session.send('/cost')).text, model.requests]).toEqual([expect.stringMatching(/cost/i), []]);
  await session.send('/orders is slow');
  expect(model.requests.at(-1).messages.at(-1).text).toMatch(/the user wants a plan[^]*\/orders is slow/);
});

it('shows a plan that is proposed in plan mode, and lets the agent begin only in another', async () => {
  const { model, window } = await setUp('pi', {});
  const write = { tool: tools.pi.write(window.project.path('made.txt'), 'x') };
  model.script('think it over', [...tools.pi.plan('# The plan\n\nWrite one file.'), write]);
  model.script('go ahead', [...tools.pi.plan('# A better plan'), write]);
  const session = await window.start({ profile: 'real', mode: 'plan' });
  await session.send('think it over');
  expect(rows(session, 'text')[0].text).toBe('# The plan\n\nWrite one file.');
  expect([rows(session, 'approval'), window.project.exists('made.txt')]).toEqual([[], false]);

  session.configure({ profile: 'real', mode: 'auto' });
  await session.send('go ahead');
  expect(rows(session, 'text').map(({ text }) => text)).toContain('# A better plan');
  expect(window.project.exists('made.txt')).toBe(true);
});

it('gives the agent a message that joined a turn with the next prompt, if Stop came before it was read', async () => {
  const { model, window } = await setUp('claude-code', { file: '' });
  model.script('go on and on', [{ text: 'word '.repeat(1000), delayMs: 100 }]);
  const session = await window.start({ profile: 'real' });
  void session.send('go on and on');
  await expect.poll(() => rows(session, 'text').length, { timeout: 60_000 }).toBe(1);
  await session.submit({ text: 'mind the gap' });
  await session.queue.sendNow(session.journal.transcript.queue[0].id);
  expect([rows(session, 'steer').length, rows(session, 'end').length]).toEqual([1, 0]);
  await session.stop();
  const mentions = () => JSON.stringify(model.requests.at(-1).body).split('mind the gap').length - 1;
  await session.send('next');
  expect(mentions()).toBe(1);
  await session.send('and another');
  expect(mentions()).toBe(1);
});
