import { expect, it } from 'vitest';
import { record } from './report.mjs';
import { median, openRig, repeat } from './rig.mjs';

const LOADS = [
  ['stream', 20_000],
  ['tools', 2000],
  ['code', 400],
  ['paragraph', 400],
  ['bigout', 10],
];

/** A timer that is late tells how long a task kept it waiting. It runs in the page and in the host alike. */
function watchStalls() {
  const own = (globalThis.stalls = { longest: 0, elements: 0 });
  let last = performance.now();
  own.timer = setInterval(() => {
    own.longest = Math.max(own.longest, performance.now() - last - 10);
    own.elements = Math.max(own.elements, globalThis.document?.getElementsByTagName('*').length ?? 0);
    last = performance.now();
  }, 10);
}

function endStalls() {
  const { timer, longest, elements } = globalThis.stalls;
  clearInterval(timer);
  return { longest, elements };
}

it('output', async () => {
  const { ui, cpu, settle, enter, inHost, command } = await openRig();
  await ui.openChat();

  /** @param watched the watching costs time itself, so those runs are apart */
  async function run(prompt, watched) {
    await command('hitch.newSession');
    await ui.welcomed();
    await ui.turn('say Ready.');
    await ui.message().fill(`${prompt} #end`);
    await settle();
    if (watched) await Promise.all([ui.chat.evaluate(watchStalls), inHost(watchStalls)]);
    const before = await cpu();
    await enter('LOAD-DONE end');
    await ui.chat.waitForFunction(() => globalThis.document.querySelector('.status').dataset.phase === 'idle');
    const after = await cpu();
    const [page, host] = watched ? await Promise.all([ui.chat.evaluate(endStalls), inHost(endStalls)]) : [];
    if (watched) return { longest: Math.max(page.longest, host.longest), elements: page.elements };
    return { page: after.page - before.page, host: after.host - before.host };
  }

  const all = [];
  for (const [name, size] of LOADS) {
    const pairs = await repeat(async () => [await run(`${name} ${size}`), await run(`${name} ${size / 10}`)], 3);
    for (const side of ['page', 'host']) {
      const [whole, baseline] = [0, 1].map((at) => median(pairs.map((pair) => pair[at][side])));
      expect(whole).toBeGreaterThan(0);
      record(`\`${name} ${size}\`, ${side} CPU; a tenth`, whole, { baseline, times: 12 });
    }
    const watched = await repeat(() => run(`${name} ${size}`, true), 3);
    record(`\`${name} ${size}\`, longest task`, median(watched.map(({ longest }) => longest)), { most: 100 });
    all.push(...watched.map(({ elements }) => elements));
  }
  record('The most elements in any of these', Math.max(...all), { unit: 'elements', most: 3000 });
});

it('memory', async () => {
  const { ui, inHost, settle } = await openRig();
  await ui.openChat();
  const heap = ({ require }) => {
    require('node:v8').setFlagsFromString('--expose-gc');
    const collect = require('node:vm').runInNewContext('gc');
    for (let round = 0; round < 3; round++) collect();
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 2 ** 20;
  };
  const sizes = {};
  for (let turn = 1; turn <= 200; turn++) {
    await ui.send(`${['stream 200', 'tools 10', `write file-${turn % 10}.txt ${turn}`][turn % 3]} #${turn}`);
    await ui.sees(`LOAD-DONE ${turn}`);
    if (turn === 20 || turn === 200) sizes[turn] = await settle().then(() => inHost(heap));
  }
  expect(sizes[20]).toBeGreaterThan(0);
  record('Host memory after 200 turns; after 20', sizes[200], { baseline: sizes[20], unit: 'MB', times: 1.3 });
});
