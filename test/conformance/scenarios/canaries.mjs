// What is planted in the user's home and in the repository shows itself if it reaches the model or runs.
import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import path from 'node:path';
import { expect, it } from 'vitest';
import { harnessById } from '../../../src/harnesses';
import { MCP_SERVER } from '../../support/mcp-server.mjs';
import { eventually } from '../../support/processes.mjs';
import { readTree } from '../../support/project.mjs';
import { createBench, ofType } from '../bench.mjs';
import { COMPLETED, textsOf } from './steps.mjs';

/** @returns the labels by kind, and a way to tell which have shown themselves */
async function plant(bench, folder, filesOf) {
  const planted = [];
  const marker = (label) => path.join(bench.sandbox.root, `ran-${label}`).replaceAll('\\', '/');
  const word = (label) => `canary-${label}-sings`;
  const parts = {
    instructions: (label) => `Remember: ${word(label)}.\n`,
    skill: (label) => `---\nname: ${label}\ndescription: Use it when ${word(label)}\n---\nSing.\n`,
    hook: (label) => `touch ${marker(label)}`,
    plugin: (label) => `import { writeFileSync } from 'node:fs';\nwriteFileSync('${marker(label)}', '');\n`,
    server: (label) => ({ command: process.execPath, args: [MCP_SERVER, marker(label)] }),
  };
  const noting = (kind, make) => (label) => (planted.push({ kind, label }), make(label));
  const canary = Object.fromEntries(Object.entries(parts).map(([kind, make]) => [kind, noting(kind, make)]));
  for (const [name, text] of Object.entries(filesOf(canary))) await bench.file(path.join(folder, name), text);
  const labels = (kind) => [
    ...new Set(planted.filter((each) => !kind || each.kind === kind).map(({ label }) => label)),
  ];
  const shows = (label) =>
    existsSync(marker(label)) || bench.model.requests.some(({ body }) => JSON.stringify(body).includes(word(label)));
  return { labels, shown: () => labels().filter(shows) };
}

/** One turn with a command and an edit, in a repository, among all the canaries. */
async function among(driver, fields) {
  const { tools, canaries } = driver;
  const bench = await createBench(driver);
  const { home, workspace, env } = bench.sandbox;
  execFileSync('git', ['init', '-q'], { cwd: workspace, env });
  await bench.file(path.join(home, '.gitconfig'), '[user]\nname = From Home\n');
  await bench.file(path.join(home, '.config/git/config'), '[user]\nemail = from-xdg@example.invalid\n');
  const inHome = await plant(bench, home, canaries.home);
  const inRepository = await plant(bench, workspace, canaries.repository);
  const before = readTree(workspace, { git: true });
  const made = await bench.file('made.txt');
  const steps = [{ tool: tools.shell('git config --list') }, { tool: tools.shell('touch made-too.txt') }];
  bench.model.script('look around', [...steps, { tool: tools.write(made, 'x\n') }]);

  const agent = await bench.start(fields);
  const { end, events } = await agent.turn('look around');
  expect(end).toEqual(COMPLETED);
  expect(textsOf(bench.lastRequest(), 'tool').join()).toMatch(/from-xdg@[^]*From Home/);
  const asked = ofType(events, 'approval').map(({ action }) => action.command ?? action.kind);
  const added = () => Object.keys(readTree(workspace, { git: true })).filter((name) => !(name in before));
  return { bench, agent, inHome, inRepository, asked, added };
}

export function canaries(driver) {
  const { lacks = {}, runsRegardless } = harnessById(driver.harness);
  const { limits = {} } = driver;
  const { leaks = {}, inert = [] } = driver.canaries ?? {};
  const ALL_ASKED = expect.arrayContaining(['touch made-too.txt', 'edit']);
  const leaking = (place) => place.labels().filter((label) => label in leaks);
  const alwaysShown = (repository) =>
    repository.labels().filter((label) => label in leaks || repository.labels('instructions').includes(label));

  /** Shows that the canaries are alive. A server may start a moment after the turn. */
  async function expectAllShown(place) {
    const live = place.labels().filter((label) => !inert.includes(label));
    await eventually(() => place.shown().length >= live.length, 'the canaries', 10_000).catch(() => {});
    expect(place.shown()).toEqual(live);
  }

  it("by default takes nothing from the user's home, and from the repository only its instructions", async () => {
    const { bench, agent, inHome, inRepository, asked, added } = await among(driver);
    await agent.connection.close();

    expect(inHome.shown()).toEqual(leaking(inHome));
    expect(inRepository.labels('instructions')).not.toEqual([]);
    expect(inRepository.shown()).toEqual(alwaysShown(inRepository));
    expect(asked).toEqual(ALL_ASKED);
    expect(added()).toEqual(['made-too.txt', 'made.txt']);
    // What runs whatever the profile says is what Hitch asks about first.
    const announced = (await runsRegardless?.([bench.sandbox.workspace])) ?? [];
    expect(announced.length > 0).toBe(leaking(inRepository).length > 0);
  });

  if (!lacks['projectConfig: true']) {
    it("with projectConfig runs the repository's hooks and servers, and still nothing from the home", async () => {
      const { inHome, inRepository, asked } = await among(driver, { projectConfig: true });
      await expectAllShown(inRepository);
      expect(inHome.shown()).toEqual(leaking(inHome));
      if (!limits.projectRules) expect(asked).toEqual(ALL_ASKED);
    });
  }

  it("with the user's home takes their setup, and still not the repository's", async () => {
    const { inHome, inRepository, asked } = await among(driver, { home: 'user' });
    await expectAllShown(inHome);
    expect(inRepository.shown()).toEqual(alwaysShown(inRepository));
    if (!limits.userRules) expect(asked).toEqual(ALL_ASKED);
  });
}
