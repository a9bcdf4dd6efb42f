import { expect, it } from 'vitest';
import { Backfill } from '../../src/core/backfill';
import { applyPatch } from '../../src/core/items';

const long = 'x'.repeat(10_000);
const request = { id: 'a', kind: 'plan', title: 'Plan', detail: long, files: [] };
const turn = (at) => [
  { kind: 'prompt', text: long, turn: 'turn' },
  { kind: 'tool', call: { kind: 'agent', title: 'Agent', input: long }, status: 'completed', output: long },
  { kind: 'thinking', text: long, nested: true, parent: at + 1 },
  { kind: 'approval', request, outcome: 'allowed' },
  { kind: 'text', text: long },
];
const turns = (count) => Array.from({ length: count }, (_, n) => turn(n * 5)).flat();
const size = (value) => JSON.stringify(value).length;

it('sends a short conversation whole', () => {
  const backfill = new Backfill(turns(4));
  expect([backfill.first, backfill.more]).toEqual([turns(4), false]);
});

it('sends the end and open requests first, then the rest newest first in batches, also of rows that change', () => {
  const items = [...turns(100), { kind: 'approval', request }, ...turns(10)];
  const backfill = new Backfill(items);
  const page = [...backfill.first];
  expect(size(page)).toBeLessThan(400_000);
  expect([page[500], page.slice(-20), page[2].parent]).toEqual([items[500], items.slice(-20), 1]);

  const sent = [];
  while (backfill.more) {
    for (const list of [items, page]) applyPatch(list, { op: 'append', index: 254, text: '!' });
    const patches = backfill.next();
    expect(size(patches)).toBeLessThan(1_100_000);
    for (const patch of patches) applyPatch(page, patch);
    sent.push(...patches.map(({ index }) => index));
  }
  expect(sent).toEqual(sent.toSorted((a, b) => b - a));
  expect(page).toEqual(items);
});
