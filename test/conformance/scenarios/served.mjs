// Hitch's MCP server as a whole session uses it. One test, because all of it fits one start of the CLI.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it, onTestFailed, onTestFinished } from 'vitest';
import { givenTools } from '../../../src/tools/given';
import { Output } from '../../../src/tools/output';
import { listTools } from '../../support/mcp-client.mjs';
import { startModel } from '../../support/model.mjs';
import { commandLines } from '../../support/processes.mjs';
import { createSandbox, pinnedCommand } from '../../support/sandbox.mjs';
import { createWindow, rows } from '../../support/window.mjs';

const CANARY = 'xanthophyll';
const NUMBER = { type: 'object', properties: { total: { type: 'integer' } }, required: ['total'] };
const WORDS = { type: 'array', items: { type: 'string' } };

/** By bytes, so that the free pages of a database count too. Names count as well. */
function holding(word, folders) {
  const entries = folders.flatMap((folder) => readdirSync(folder, { recursive: true, withFileTypes: true }));
  const holds = (file) => ['utf8', 'utf16le'].some((encoding) => readFileSync(file).includes(word, 0, encoding));
  return entries
    .map((entry) => ({ entry, file: join(entry.parentPath, entry.name) }))
    .filter(({ entry, file }) => file.includes(word) || (entry.isFile() && holds(file)))
    .map(({ file }) => file);
}

async function setUp(driver) {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const { provider, ...own } = await driver.profile({ model, sandbox });
  const profile = { command: pinnedCommand(own.harness), mode: 'ask', ...own };
  if (provider) profile.provider = { ...provider, apiKey: { env: 'HITCH_TEST_KEY' } };
  const window = createWindow({ file: '' }, { real: profile });
  window.env = sandbox.env;
  onTestFailed(() => console.log(window.log.slice(-30).join('\n')));
  return { sandbox, model, window };
}

export function served(driver) {
  const call = (tool, input) => driver.tools.mcp('hitch', tool, input);
  const submit = (value) => call('submit_output', { json: JSON.stringify(value) });

  it("runs the editor's and the caller's tools unasked, carries an output, and leaves nothing if ephemeral", async () => {
    const { sandbox, model, window } = await setUp(driver);
    const where = (_, { folders }) => ({ folders, word: CANARY });
    window.editorTools = [{ name: 'where', description: 'Says where.', inputSchema: { type: 'object' }, run: where }];
    const session = await window.start({ profile: 'real' }, { ephemeral: true });
    const inputSchema = { type: 'object', properties: { word: { type: 'string' } }, required: ['word'] };
    const run = ({ word }) => `${word} has ${word.length} letters`;
    session.tools.callers = givenTools([{ name: 'count-letters', description: 'Counts letters.', inputSchema, run }]);
    session.approver = async () => false;
    const agentTurns = () => model.requests.filter(({ tools }) => tools.length > 0);
    const results = () =>
      agentTurns()
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .map(({ text }) => text)
        .join('\n');

    model.script('Look up', [
      ...call('where', {}),
      ...call('count-letters', { word: CANARY }),
      { text: `It is ${CANARY}.` },
    ]);
    expect(await session.send(`Look up ${CANARY}`)).toMatchObject({ status: 'completed', text: `It is ${CANARY}.` });
    expect(results()).toContain(`${CANARY} has 11 letters`);
    expect(results()).toMatch(/folders.*project/);
    expect(rows(session, 'tool').map(({ status }) => status)).toEqual(['completed', 'completed']);

    // The first needs the retry, and the second, with a schema of its own, is sent meanwhile.
    model.script('Add up', [...submit({ total: 'seven' }), { text: 'Seven.' }]);
    model.script('without a valid result', [...submit({ total: 7 }), { text: 'Now right.' }]);
    model.script('Name some', [...submit([CANARY]), { text: 'Named.' }]);
    const [total, words] = [new Output(NUMBER), new Output(WORDS)];
    const before = agentTurns().length;
    const [first, second] = await Promise.all([
      session.send('Add up', { output: total }),
      session.send('Name some', { output: words }),
    ]);
    expect([first, second]).toMatchObject([
      { status: 'completed', text: 'Now right.' },
      { status: 'completed', text: 'Named.' },
    ]);
    expect([total.given, words.given]).toEqual([{ value: { total: 7 } }, { value: [CANARY] }]);
    const { messages } = agentTurns()[before];
    expect(messages.map(({ text }) => text).join()).toContain(JSON.stringify(NUMBER));
    expect(results()).toMatch(/#\/total.*integer/);
    if (!driver.limits?.usage) expect([first.usage.output, second.usage.output]).toEqual([80, 40]);
    expect(rows(session, 'approval')).toEqual([]);

    const [seat, ...others] = window.seats;
    const token = seat.headers.Authorization.slice(-32);
    const everywhere = [window.project.base, sandbox.root];
    expect(others, 'a second start').toEqual([]);
    expect([commandLines(process.pid), JSON.stringify(model.requests)].some((text) => text.includes(token))).toBe(
      false,
    );

    await window.sessions.delete(session);
    expect((await listTools(seat)).status).toBe(401);
    expect(holding(CANARY, everywhere)).toEqual([]);
    expect(holding(token, everywhere)).toEqual([]);
  });
}
