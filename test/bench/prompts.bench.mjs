import { execFileSync } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { openBench } from '../conformance/bench.mjs';
import { DRIVERS } from '../conformance/drivers/index.mjs';
import { startModel } from '../support/model.mjs';
import { profileFor } from '../support/sandbox.mjs';
import { record } from './report.mjs';
import { fillRepository, median, openRig, repeat, RUNS } from './rig.mjs';

const TYPING_MS = 10_000;
const FIRST_RUNS = Math.ceil(RUNS / 2);

/** Resolves to a function that gives the times of the snapshots since its last call. */
async function watchSnapshots({ inHost }) {
  await inHost(({ require, state }) => {
    state.snapshots = [];
    require('node:diagnostics_channel').subscribe('hitch:snapshot', (ms) => state.snapshots.push(ms));
  });
  return () => inHost(({ state }) => state.snapshots.splice(0));
}

/** From the prompt to the first text, with nothing around the CLI but what reads its protocol. */
async function bare(id, folder) {
  const bench = await openBench(DRIVERS[id]);
  bench.model.script('', [{ text: 'Answer' }]);
  const agent = await bench.start({ folders: [folder] });
  const times = await repeat(
    async (run) => {
      await sleep(run === 0 ? TYPING_MS : 500);
      const [start, push] = [performance.now(), agent.events.push];
      let first;
      agent.events.push = (event) => {
        if (event.type === 'text') first ??= performance.now();
        return push.call(agent.events, event);
      };
      await agent.turn('Say it');
      delete agent.events.push;
      return first - start;
    },
    2 * RUNS + 1,
  );
  await bench.dispose();
  return { first: times[0], second: times[1], warm: median(times.slice(2)) };
}

it('prompts', async () => {
  const ids = process.env.HITCH_BENCH_HARNESSES?.split(',') ?? Object.keys(DRIVERS);
  const model = await startModel();
  onTestFinished(model.close);
  const rig = await openRig((sandbox) => {
    fillRepository(sandbox, 5000);
    return Object.fromEntries(ids.map((id) => [id, profileFor(id, model.url)]));
  });
  const { ui, sandbox, enter, settle } = rig;
  await ui.openChat();
  const snapshots = await watchSnapshots(rig);
  let count = 0;
  async function prompt(pause) {
    const [calls, words] = [model.requests.length, `Answer${++count}.`];
    model.script(`Say ${count}.`, [{ text: words }]);
    await ui.message().pressSequentially(`Say ${count}.`);
    await pause();
    // Warming up makes no model call.
    if (pause !== settle) expect(model.requests).toHaveLength(calls);
    await snapshots();
    const ms = await enter(words);
    await ui.idle();
    return { ms, snapshot: (await snapshots())[0] };
  }

  for (const id of ids) {
    const starts = await repeat(async () => {
      await ui.newSession(id);
      await settle();
      return [await prompt(() => sleep(TYPING_MS)), await prompt(settle)];
    }, FIRST_RUNS);
    const warm = await repeat(() => prompt(settle), 2 * RUNS - 1);
    const [first, second] = [0, 1].map((at) => median(starts.map((pair) => pair[at].ms)));
    const alone = await bare(id, sandbox.workspace);
    const baseline = alone.warm + median(warm.map(({ snapshot }) => snapshot));
    const { name } = DRIVERS[id];
    record(`Enter to text, ${name}; the bare CLI and a snapshot`, median(warm.map(({ ms }) => ms)), {
      baseline,
      more: 50,
    });
    record(`First prompt, ${name}; the second`, first, { baseline: second, times: 1.5 });
    record(`The same in the bare ${name}, once`, alone.first, { baseline: alone.second });
  }
});

it.each([5000, 50_000])('snapshot of %d files', async (count) => {
  const rig = await openRig((sandbox) => fillRepository(sandbox, count));
  const { ui, sandbox, settle } = rig;
  await ui.openChat();
  const snapshots = await watchSnapshots(rig);
  const runs = await repeat(
    async (run) => {
      await ui.turn(`write package-0/module-1/file-50.txt change ${run}`);
      await settle();
      const [hitch, start] = [(await snapshots()).at(-1), performance.now()];
      const status = execFileSync('git', ['status', '--porcelain'], { cwd: sandbox.workspace, env: sandbox.env });
      expect(String(status)).toBe(' M package-0/module-1/file-50.txt\n');
      return [hitch, performance.now() - start];
    },
    2 * RUNS + 1,
  );
  const [hitch, baseline] = [0, 1].map((at) => median(runs.slice(2).map((run) => run[at])));
  record(`Snapshot after one change, ${count.toLocaleString('en-US')} files; \`git status\``, hitch, {
    baseline,
    times: 1.5,
  });
});
