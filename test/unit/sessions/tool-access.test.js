// The load agent holds the seat, and the tests call the tools in its place.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { Output } from '../../../src/tools/output';
import { callTool, listTools } from '../../support/mcp-client.mjs';
import { readTree } from '../../support/project.mjs';
import { createWindow, rows } from '../../support/window.mjs';

const tool = (name, said = name) => ({
  name,
  description: 'A tool.',
  inputSchema: { type: 'object' },
  run: () => said,
});
const names = async (seat) => (await listTools(seat)).result.tools.map(({ name }) => name);
const servers = async (session) => JSON.parse((await session.send('setup')).text.split('\n')[0]).mcpServers;

/** @param fields of the profile "rich", whose agent takes servers by URL. That of "load" does not. */
async function setUp(fields, options) {
  const window = createWindow({ file: '' });
  window.profiles.rich = { harness: 'acp', command: [...window.profiles.load.command, '--rich'], ...fields };
  window.editorTools = [tool('selection')];
  return { window, session: await window.start({ profile: 'rich' }, options) };
}

it("serves the editor's tools from the first prompt on, and keeps the token out of the journal and the log", async () => {
  const { window, session } = await setUp();
  expect(window.seats).toEqual([]);
  const headers = [{ name: 'Authorization', value: 'Bearer [redacted]' }];
  expect(await servers(session)).toEqual([{ type: 'http', name: 'hitch', url: window.seats[0].url, headers }]);
  await session.send('say again');
  const [seat, ...others] = window.seats;
  expect([await names(seat), others]).toEqual([['selection'], []]);
  expect(JSON.stringify([readTree(session.dir), window.log])).not.toContain(seat.headers.Authorization.slice(-32));
});

it("names no server if there is nothing to serve, and the caller's tools without the editor's", async () => {
  const { window, session } = await setUp({ tools: { editor: false } });
  expect([await servers(session), window.seats]).toEqual([[], []]);
  session.tools.callers = [tool('mine')];
  await session.send('say again');
  expect(await names(window.seats.at(-1))).toEqual(['mine', 'submit_output']);
});

it("lets a caller's tool take the place of an editor's", async () => {
  const { window, session } = await setUp();
  session.tools.callers = [tool('selection', 'mine')];
  await session.send('say hello');
  expect(await names(window.seats[0])).toEqual(['selection', 'submit_output']);
  expect((await callTool(window.seats[0], 'selection')).text).toBe('mine');
});

it("takes a name apart from the profile's servers, and lets only its own tools pass unasked", async () => {
  const server = { url: 'http://127.0.0.1:1/' };
  const { session } = await setUp({ mcp: { hitch: server, Hitch2_db: server } });
  expect((await servers(session)).map(({ name }) => name)).toEqual(['hitch', 'Hitch2_db', 'hitch3']);
  const owns = (server, tool) => session.tools.owns({ kind: 'other', title: '', mcp: { server, tool } });
  expect([owns('hitch3', 'selection'), owns('hitch', 'selection'), owns('hitch3', 'db__selection')]).toEqual([
    true,
    false,
    false,
  ]);
  expect(session.tools.owns({ kind: 'other', title: 'hitch3: selection' })).toBe(false);
  await session.suspend();
  expect(owns('hitch3', 'selection')).toBe(false);
});

it('revokes the token when the process crashes, is replaced, is ended or does not start', async () => {
  const { window, session } = await setUp();
  const working = async () => (await Promise.all(window.seats.map(listTools))).map(({ status }) => status === 200);
  await session.send('crash');
  expect(await working()).toEqual([false]);
  await session.send('say one');
  window.profiles.rich.env = { CHANGED: '1' };
  await session.send('say two');
  expect(await working()).toEqual([false, false, true]);
  await session.suspend();
  window.profiles.rich.command = ['no-such-program'];
  expect((await session.send('say three')).status).toBe('failed');
  expect(await working()).toEqual([false, false, false, false]);
});

it('goes without for an agent that takes no server by URL, unless something has asked for it', async () => {
  const { window, session } = await setUp();
  session.configure({ profile: 'load' });
  const refusal = (field) => ({
    kind: 'bad-profile',
    message: expect.stringContaining(`"acp" cannot honour "${field}"`),
  });
  expect(await servers(session)).toEqual([]);
  expect((await session.send('say it', { output: new Output({}) })).error).toMatchObject(refusal('outputSchema'));
  expect(await servers(session)).toEqual([]);
  window.profiles.load.tools = { editor: true };
  expect((await session.send('say it')).error).toMatchObject(refusal('tools.editor'));
  session.tools.callers = [tool('mine')];
  expect((await session.send('say it')).error).toMatchObject(refusal('tools'));
});

it('fails a turn whose output is still wrong after one retry, and owes nothing in the next', async () => {
  const { window, session } = await setUp({ mode: 'ask' });
  const answers = [];
  session.approver = async () =>
    answers.push(await callTool(window.seats.at(-1), 'submit_output', { json: '"seven"' })) > 0;
  const { status, error } = await session.send('run it', { output: new Output({ type: 'integer' }) });
  expect([status, error.kind]).toEqual(['failed', 'bad-output']);
  expect(error.message).toMatch(/"outputSchema".*Expected "integer"/);
  expect(rows(session, 'notice').filter(({ text }) => text.includes('once more'))).toHaveLength(1);
  expect([(await session.send('run it')).status, window.seats.length]).toEqual(['completed', 1]);
  expect(answers).toEqual(
    [/was refused/, /has no schema/].map((text) => ({ text: expect.stringMatching(text), isError: true })),
  );
});

it('does not retry a turn that was stopped or has failed', async () => {
  const { session } = await setUp();
  expect((await session.send('fail -32603 broken', { output: new Output({}) })).error.message).toContain('broken');
  session.text.on(() => void session.stop());
  expect((await session.send('paced 500 20', { output: new Output({}) })).status).toBe('stopped');
  expect(rows(session, 'notice')).toEqual([]);
});

it("leaves an ephemeral session's edits in the folder, and none of its words in the storage", async () => {
  const { window, session } = await setUp({}, { ephemeral: true });
  for (const prompt of ['say xanthophyll', 'bigout 1', 'write made.txt text']) await session.send(prompt);
  expect(existsSync(session.dir)).toBe(true);
  await window.sessions.delete(session);
  expect([window.project.read('made.txt'), await window.project.pending(session.id)]).toEqual(['text\n', []]);
  expect(Object.keys(readTree(join(window.project.base, 'sessions')))).toEqual(['ephemeral/']);
  expect(JSON.stringify(readTree(window.project.base))).not.toContain('xanthophyll');
  expect((await window.reload()).list()).toEqual([]);
});
