// The manual's table is made from what the suite holds each harness to. Run this with -u to write it anew.
import { readFileSync } from 'node:fs';
import path from 'node:path';
import { format, resolveConfig } from 'prettier';
import { expect, it } from 'vitest';
import { HARNESSES } from '../../src/harnesses';
import { DRIVERS } from './drivers/index.mjs';

const MANUAL = path.resolve('docs/harnesses.md');
const REGION = /(?<=<!-- capabilities -->\n)[^]*(?=<!-- end of capabilities -->)/;

const known = HARNESSES.filter(({ program }) => program).map((harness) => ({ harness, driver: DRIVERS[harness.id] }));

/** A row gives a cell's text, or the reason for a "no". */
const limit =
  (name) =>
  ({ driver }) => ({ no: driver.limits?.[name] });
const field =
  (demand) =>
  ({ harness }) => ({ no: harness.lacks?.[demand]?.replace(/^./, (first) => first.toUpperCase()).concat('.') });
const yesIf = (able) => (able ? 'yes' : 'no');
const always = () => 'yes';

const ROWS = {
  'Oldest version': ({ harness }) => harness.program.minVersion,
  'Four modes': always,
  'Edits outside the workspace': limit('outsideEdits'),
  'An `@path` outside it stays unread': limit('mentions'),
  'Whole-file preview': always,
  'Change an edit, then allow it': limit('amend'),
  'Reason for a rejection': ({ harness }) =>
    ({ true: 'at once', edits: 'edits at once', false: 'next prompt' })[harness.capabilities.rejectReasons],
  'Command output': limit('commandOutput'),
  'Command output while it runs': limit('liveOutput'),
  'Command output in colour': limit('colours'),
  'A message joins the running turn': limit('steer'),
  Questions: limit('questions'),
  'To-do list': limit('todos'),
  'Plan for approval': limit('plans'),
  'Sub-agents': limit('subAgents'),
  "Sub-agents' steps": ({ driver: { limits = {} } }) => ({ no: limits.subAgents ?? limits.subAgentSteps }),
  'Turns of its own': limit('wakes'),
  Images: limit('images'),
  'Slash commands': ({ harness }) => yesIf(harness.capabilities.slashCommands),
  'Skills in the `/` menu': limit('skillCommands'),
  'Switch model': ({ driver }) => yesIf(driver.otherModel),
  'Token usage': limit('usage'),
  'Context used': limit('context'),
  "The plan's limit": limit('planLimit'),
  'Compacts its own history': limit('compact'),
  'Retries shown': always,
  'When a rate limit ends': limit('rateReset'),
  'When a used-up plan begins anew': limit('planReset'),
  "The model's window before a prompt": limit('contextSize'),
  'Failed MCP servers shown': limit('serverFailures'),
  Resume: limit('resume'),
  'Rewind and fork in its own history': limit('fork'),
  '`effort`': field('effort'),
  '`provider`': field('provider'),
  '`account`': field('account'),
  '`projectConfig`': field('projectConfig: true'),
  '`instructions`': field('instructions'),
  '`systemPrompt`': field('systemPrompt'),
  '`skills`': field('skills'),
  '`mcp`': field('mcp'),
  '`tools.builtin`': field('tools.builtin: false'),
  '`tools.web`': field('tools.web: false'),
  "Modes go before your home's allow rules": limit('userRules'),
  "Modes go before a repository's allow rules": limit('projectRules'),
  'Home and repository shut out': ({ driver }) => ({
    no: [...new Set(Object.values(driver.canaries.leaks ?? {}))].join(' '),
  }),
};

function table() {
  const notes = [];
  const line = (cells) => `| ${cells.join(' | ')} |`;
  function cell(row, column) {
    const value = row(column);
    if (typeof value === 'string') return value;
    if (!value.no) return 'yes';
    const note = `${column.harness.name}: ${value.no}`;
    if (!notes.includes(note)) notes.push(note);
    return `no (${notes.indexOf(note) + 1})`;
  }
  return [
    line(['', ...known.map(({ harness }) => harness.name)]),
    line(['-', ...known.map(() => '-')]),
    ...Object.entries(ROWS).map(([name, row]) => line([name, ...known.map((column) => cell(row, column))])),
    '',
    ...notes.map((note, index) => `${index + 1}. ${note}`),
  ].join('\n');
}

it.each(known.map(({ harness }) => harness.id))('runs the whole suite on %s', (id) => {
  expect(DRIVERS[id].harness).toBe(id);
  expect(readFileSync(`test/conformance/${id}.test.mjs`, 'utf8')).toMatch(/^conformance\(\w+\);$/m);
});

it('has the same capability table in the manual', async () => {
  const text = readFileSync(MANUAL, 'utf8');
  expect(text).toMatch(REGION);
  const options = { ...(await resolveConfig(MANUAL)), filepath: MANUAL };
  await expect(
    await format(
      text.replace(REGION, () => `\n${table()}\n\n`),
      options,
    ),
  ).toMatchFileSnapshot(MANUAL);
});
