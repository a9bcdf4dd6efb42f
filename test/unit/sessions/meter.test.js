import { expect, it } from 'vitest';
import { Transcript } from '../../../src/core/transcript';

const context = { used: 900, size: 1000 };
const plan = { usedPercent: 40, resetsAt: 5 };
const usage = { input: 30, costUsd: 0.5 };

function meterAfter(...more) {
  const transcript = new Transcript();
  const records = [
    { type: 'settings', settings: { profile: 'one' } },
    { type: 'turn-start', turn: 'a', at: 1, profile: 'one', prompt: 'Hello' },
    { type: 'usage', usage: { input: 10 } },
    { type: 'limits', context },
    { type: 'usage', usage: { input: 20, costUsd: 0.5 } },
    { type: 'limits', plan },
    { type: 'turn-end', at: 2, status: 'completed' },
  ];
  for (const record of [...records, ...more]) transcript.apply(record);
  return transcript.meter;
}

it.each([
  [
    'sums usage and keeps the latest of each limit',
    { type: 'settings', settings: { profile: 'one', mode: 'ask' } },
    { context, plan, usage },
  ],
  ['forgets the limits of another profile', { type: 'settings', settings: { profile: 'two' } }, { usage }],
  [
    'forgets the context after a rewind',
    { type: 'rewind', op: 'o', at: 3, turn: 'a', conversation: true, files: 0 },
    { plan, usage },
  ],
  [
    'forgets the context when compacting',
    { type: 'turn-start', turn: 'b', at: 3, profile: 'one', prompt: '/compact' },
    { plan, usage },
  ],
])('the meter %s', (_, record, expected) => {
  expect(meterAfter(record)).toEqual(expected);
});
