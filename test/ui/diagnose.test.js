// The log, the diagnosis and the spans of the packaged extension, with the real Claude Code.
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, it, onTestFailed } from 'vitest';
import which from 'which';
import { startCollector } from '../support/collector.mjs';
import { startModel } from '../support/model.mjs';
import { createSandbox, pinnedCommand, profileFor, TEST_KEY } from '../support/sandbox.mjs';
import { eventually, openHitch } from '../support/ui.mjs';

let sandbox, model, ui;

afterAll(async () => {
  await ui?.close();
  await model?.close();
  await sandbox?.dispose();
});

it('shows what happened in the log, a diagnosis and a span', async () => {
  [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  const collector = await startCollector();
  // A diagnosis starts each CLI that it finds, and one is enough.
  const bin = join(sandbox.root, 'bin');
  mkdirSync(bin);
  symlinkSync(await which('git'), join(bin, 'git'));
  symlinkSync(pinnedCommand('claude-code')[0], join(bin, 'claude'));
  const settings = {
    'hitch.profiles': {
      work: { ...profileFor('claude-code', model.url), model: 'claude-sonnet-4-5' },
      typo: { harness: 'codex', modle: 'x' },
    },
    'hitch.otlp.endpoint': collector.url,
    'hitch.otlp.headers': { Authorization: { env: 'HITCH_TEST_KEY', prefix: 'Bearer ' } },
  };
  ui = await openHitch({ folder: sandbox.workspace, env: { ...sandbox.env, PATH: bin }, settings });
  onTestFailed(() => ui.shot('failed-diagnose'));
  const stored = (name) =>
    readdirSync(join(ui.userDataDir, 'logs'), { recursive: true })
      .filter((file) => name.test(file))
      .map((file) => readFileSync(join(ui.userDataDir, 'logs', file), 'utf8'))
      .join('');

  await ui.openChat();
  model.script('PRIVATE', [{ text: [...`The key is ${TEST_KEY}.`] }]);
  await ui.turn(`PRIVATE question about ${TEST_KEY}`);
  await eventually(() => collector.spans().length).toBe(1);
  expect(collector.spans()[0].attributes).toMatchObject({
    'gen_ai.agent.name': 'work',
    'gen_ai.request.model': 'claude-sonnet-4-5',
    'hitch.harness': 'claude-code',
    'hitch.cost_usd': expect.any(Number),
    'gen_ai.usage.input_tokens': '100',
    'gen_ai.usage.output_tokens': '20',
    'hitch.outcome': 'completed',
  });
  expect(collector.requests[0].headers.authorization).toBe(`Bearer ${TEST_KEY}`);
  expect(collector.requests[0].body).not.toContain('PRIVATE');
  const hasExporter = (bundle) => readFileSync(`dist/${bundle}.js`, 'utf8').includes('resourceSpans');
  expect(['main', 'otlp'].filter(hasExporter)).toEqual(['otlp']);

  await ui.runCommand('Hitch: Show Log');
  await ui.page.locator('.panel .view-line', { hasText: 'completed:' }).waitFor();
  expect(stored(/Hitch\.log$/)).not.toContain('PRIVATE');
  await ui.runCommand('Developer: Set Log Level...');
  await ui.pick('Trace');
  await collector.stop();
  await ui.turn('PRIVATE again');
  await ui.toast('could not be reached').waitFor();
  await eventually(() => stored(/Hitch\.log$/)).toMatch(/\[trace\] to Claude Code \(\d+\): .*PRIVATE again/);

  await ui.runCommand('Hitch: Diagnose');
  await ui.page.locator('.editor-instance .view-line', { hasText: /Hitch\sdiagnosis/ }).waitFor();
  await ui.shot('diagnose');
  const report = stored(/hitch-diagnosis-\d+\.md$/);
  expect(report).toContain(`Hitch: ${JSON.parse(readFileSync('package.json', 'utf8')).version}`);
  expect(report).toMatch(/Claude Code: \d+\.\d+\.\d+ at /);
  expect(report).toContain('Claude Code, Default\n  profiles: claude-code\n  signed-out');
  expect(report).toContain('PRIVATE question about [redacted]');
  expect(report + stored(/Hitch\.log$/)).not.toContain(TEST_KEY);
  expect(readdirSync(sandbox.workspace)).toEqual([]);
});
