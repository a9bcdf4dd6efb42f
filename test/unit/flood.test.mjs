// Real programs that send too much, on real pipes and sockets.
import { mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { setFlagsFromString } from 'node:v8';
import { runInNewContext } from 'node:vm';
import { describe, expect, it, onTestFinished } from 'vitest';
import { eventually } from '../support/processes.mjs';
import { listen, silent, TRANSPORTS } from '../support/transports.mjs';

const MB = 2 ** 20;

setFlagsFromString('--expose-gc');
const collect = runInNewContext('gc');

function memoryInUse() {
  // Buffers are given back only by the collection after the one that finds them.
  collect();
  collect();
  const { heapUsed, arrayBuffers } = process.memoryUsage();
  return heapUsed + arrayBuffers;
}

/** Writes the text `times` times as fast as it is taken. The size of the file `progress` is how often it has. */
const repeating = (text, times, { progress, to = 'out' } = {}) => `async (out, end) => {
  const bytes = Buffer.from(${text});
  for (let n = 0; n < ${times}; n++) {
    await new Promise((resolve) => ${to}.write(bytes, resolve));
    ${progress ? `require('fs').appendFileSync(${JSON.stringify(progress)}, '.');` : ''}
  }
  end();
}`;

describe.each(Object.entries(TRANSPORTS))('%s', (_name, transport) => {
  const message = (text) => JSON.stringify(transport.frame(text) + '\n'.repeat(transport.newlines));

  it('holds back an agent that floods, in bounded memory, and loses nothing', async () => {
    const folder = mkdtempSync(path.join(tmpdir(), 'hitch-'));
    onTestFinished(() => rmSync(folder, { recursive: true }));
    const progress = path.join(folder, 'progress');
    const [perMB, total] = [256, 96];
    const before = memoryInUse();
    const most = { ahead: 0, memory: 0 };
    let count = 0;
    function onText() {
      if (++count % (16 * perMB) !== 0) return;
      // The collection also stalls this reader, so an agent that could run ahead would.
      most.memory = Math.max(most.memory, (memoryInUse() - before) / MB);
      most.ahead = Math.max(most.ahead, statSync(progress).size - count / perMB);
    }
    const megabyte = `${message('x'.repeat(MB / perMB))}.repeat(${perMB})`;
    listen(transport, repeating(megabyte, total, { progress }), { onText });
    await expect.poll(() => count, { timeout: 55_000 }).toBe(total * perMB);

    // The system's buffers for a socket hold several megabytes.
    expect(most.ahead).toBeLessThan(40);
    expect(most.memory).toBeLessThan(24);
  });

  it('can stop an agent in the middle of an endless flood', async () => {
    let count = 0;
    const flood = repeating(`${message('x')}.repeat(5000)`, Infinity);
    const { child, gone } = listen(transport, flood, { onText: () => count++ });
    await eventually(() => count > 5000, 'the flood');
    await child.stop();
    expect((await gone).crashed.message).toMatch(/\((signal SIGTERM|exit code 1)\)\.$/);
  });

  it('ends an agent whose line has no end, and says why', async () => {
    const { crashed } = await listen(transport, repeating(`'x'.repeat(${MB})`, Infinity)).gone;
    expect(crashed.message).toMatch(/^\w+ was stopped because it sent a message of over 64 MB\.$/);
  });
});

describe('the log', () => {
  it.each([
    ['error output', 'process.stderr', 'noise'],
    ['lines that are not JSON', 'out', 'noise'],
    ['JSON that is no message', 'out', '{}'],
  ])('takes only a ration of %s', async (_what, to, line) => {
    const lines = [];
    const log = { ...silent, info: (each) => lines.push(each), warn: (each) => lines.push(each) };
    await listen(TRANSPORTS.ACP, repeating(`'${line}\\n'.repeat(10000)`, 3, { to }), { log }).gone;
    expect(lines.length).toBeLessThan(10_000);
    expect(lines).toContain('Tool prints too much for the log. Up to 10 s of it are left out.');
  });
});

it('ends an agent that asks and asks, and reads no answer', async () => {
  const request = JSON.stringify(`${JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'x/unknown' })}\n`);
  const { crashed } = await listen(TRANSPORTS.ACP, repeating(`${request}.repeat(100)`, Infinity)).gone;
  expect(crashed.message).toBe('Tool was stopped because it no longer reads what Hitch sends.');
});
