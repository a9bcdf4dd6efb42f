// SIGKILL for a real host process or its harness, at seeded random moments. docs/recovery.md describes the method.
import { chmodSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, it } from 'vitest';
import { bundleHost } from '../support/host.mjs';
import { startModel } from '../support/model.mjs';
import { eventually, workingIn } from '../support/processes.mjs';
import { createProject } from '../support/project.mjs';
import { createSandbox, profileFor } from '../support/sandbox.mjs';
import { AGENT } from '../support/window.mjs';
import { DRIVERS } from './drivers/index.mjs';
import { FILES, Trial } from './faults/trial.mjs';

function wholeNumber(name, usual) {
  const value = Number(process.env[name] ?? usual);
  if (!Number.isInteger(value) || value < 1) throw new Error(`${name} must be a whole number from 1 up.`);
  return value;
}

const KILLS = wholeNumber('HITCH_FAULT_KILLS', 5);
const SEED = wholeNumber('HITCH_FAULT_SEED', 1);
const PER_TRIAL = 10;
const REAL = Object.keys(DRIVERS);
/** The first trial begins with one of each, so that a short run has them all. */
const FAULTS = ['harness', 'host', 'recovery', 'undo', 'harness', 'host', 'harness', 'host'];

const trials = Array.from({ length: Math.ceil(KILLS / PER_TRIAL) }, (_, index) => {
  const harness = index % 2 === 1 ? REAL[(index - 1) / 2] : undefined;
  const kills = Math.min(PER_TRIAL, KILLS - index * PER_TRIAL);
  return { index, harness, kills, agent: harness ?? 'the load agent' };
});

/** mulberry32 */
const seeded = (state) => () => {
  let t = (state = (state + 0x6d2b79f5) | 0);
  t = Math.imul(t ^ (t >>> 15), t | 1);
  t ^= t + Math.imul(t ^ (t >>> 7), t | 61);
  return ((t ^ (t >>> 14)) >>> 0) / 2 ** 32;
};

const figures = {};
const count = (name, more = 1) => void (figures[name] = (figures[name] ?? 0) + more);
let bundle;

beforeAll(async () => {
  const folder = mkdtempSync(join(tmpdir(), 'hitch-faults-'));
  bundle = await bundleHost(folder, new URL('faults/window.mjs', import.meta.url));
  return () => rmSync(folder, { recursive: true });
});

afterAll(() => console.log(`Seed ${SEED}:`, Object.fromEntries(Object.entries(figures).sort())));

it.for(trials)(
  'trial $index: $kills kills with $agent lose no event, change no file of the user’s and leave no process',
  { timeout: 900_000 },
  async ({ index, harness, kills }, { expect, onTestFinished }) => {
    const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
    onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
    const project = createProject(FILES);
    chmodSync(project.path('run.sh'), 0o755);
    project.commit();
    project.write('untracked.txt', 'in no commit\n');
    // Some drivers put settings into the harness's home.
    await DRIVERS[harness]?.profile({ model, sandbox: { root: project.base } });
    const profile = harness
      ? profileFor(harness, model.url)
      : { command: [...AGENT, '--state', join(project.base, 'agent'), '--script', join(project.base, 'script')] };
    const random = seeded(SEED * 1000 + index);
    const trial = new Trial({ expect, random, count, bundle, sandbox, project, model, harness, profile });
    onTestFinished(async () => {
      await trial.host?.kill();
      await eventually(() => workingIn(project.base).length === 0, 'the watchdog');
    });

    await trial.open();
    await trial.wholeTurn();
    await trial.review();
    let waitOut = index % 4 === 2;
    for (let done = 0, round = 0; done < kills; done++, round++) {
      const fault = FAULTS[index === 0 ? round : Math.floor(random() * FAULTS.length)] ?? 'host';
      if (fault === 'harness') await trial.killHarness();
      else if (fault === 'undo') {
        await trial.wholeTurn();
        await trial.someTimeInto('undo', trial.host.ask('undo', {}));
        await trial.killHost('in an Undo').then((check) => check());
      } else {
        await trial.intoTurn();
        let check = await trial.killHost(undefined, waitOut);
        waitOut = false;
        if (fault === 'recovery' && done + 1 < kills) {
          await sleep(random() * 100);
          const [first, second] = [check, await trial.killHost('as it opens after a kill')];
          check = () => first().then(second);
          done++;
        }
        await check();
      }
      await trial.review();
    }
    await trial.wholeTurn();
    await trial.review();
    await trial.close();
  },
);
