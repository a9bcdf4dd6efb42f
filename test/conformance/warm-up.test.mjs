// The real CLIs, started while the user types.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { warmUp } from '../../src/sessions/warm-up';
import { startModel } from '../support/model.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { createWindow } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';

const rules = (text) => Object.fromEntries(['AGENTS.md', 'CLAUDE.md', 'GEMINI.md'].map((name) => [name, text]));

async function warmed(id, { files = rules('RULE-OLD'), nature, ...fields } = {}) {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  const window = createWindow(files);
  onTestFinished(() => window.sessions.shutDown().then(() => Promise.all([model.close(), sandbox.dispose()])));
  window.profiles.real = { ...profileFor(id, model.url), ...fields };
  window.env = sandbox.env;
  model.script('', [{ text: 'Done.' }]);
  const [session, before] = [await window.start({ profile: 'real' }, nature), window.project.tree()];
  // The times of a file that has only just been written prove nothing.
  await sleep(100);
  await warmUp(window.sessions.host, session);
  return { session, model, project: window.project, before };
}

it.each(Object.keys(DRIVERS))('%s starts early, calls no model, writes no file, and takes the prompt', async (id) => {
  const { session, model, project, before } = await warmed(id);
  const { live } = session.agent;
  await sleep(1000);
  expect([session.hasProcess, model.requests, project.tree()]).toEqual([true, [], before]);
  expect((await session.send('Go')).text).toBe('Done.');
  expect(session.agent.live).toBe(live);
});

it.each(['claude-code', 'codex', 'pi'])('%s gets the instructions as they are when the prompt is sent', async (id) => {
  const { session, model, project } = await warmed(id);
  for (const [name, text] of Object.entries(rules('RULE-NEW'))) project.write(name, text);
  await session.send('Go');
  expect([...new Set(JSON.stringify(model.requests).match(/RULE-\w+/g))]).toEqual(['RULE-NEW']);
});

it.each([
  ['a folder of its own in the project', 'pi', { files: { '.pi/commands/x.md': 'x' } }],
  ["the repository's hooks", 'claude-code', { projectConfig: true }],
  ["the user's own set-up", 'claude-code', { home: 'user' }],
  ["an MCP server's program", 'claude-code', { mcp: { own: { command: ['true'] } } }],
  ['a hook', 'claude-code', { hooks: { before: ['true'] } }],
  ['no copy yet', 'claude-code', { nature: { isolated: true } }],
])('an agent with %s waits for Enter', async (_, id, options) => {
  const { session, project, before } = await warmed(id, options);
  expect([session.hasProcess, project.tree()]).toEqual([false, before]);
  expect((await session.send('Go')).text).toBe('Done.');
});
