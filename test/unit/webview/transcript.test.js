import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Heights } from '../../../src/webview/log/heights';
import { Transcript } from '../../../src/webview/log/transcript';

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const notice = { kind: 'notice', level: 'info', text: 'Note' };
const textsOf = ({ rows }) => rows.map((row) => row.markdown?.block.text.trim() ?? row.item.kind);

describe('heights', () => {
  it('agree with a plain array after any edits', () => {
    const edit = fc.record({ at: fc.nat(), height: fc.nat(50), op: fc.constantFrom('add', 'add', 'set', 'cut') });
    const property = fc.property(fc.array(edit, { size: 'large' }), fc.nat(500), (edits, offset) => {
      const heights = new Heights();
      const plain = [];
      for (const { at, height, op } of edits) {
        const index = op === 'add' ? plain.length : at % (plain.length + 1);
        if (op === 'cut') heights.truncate((plain.length = Math.max(index, plain.length - 1)));
        else heights.set(index, (plain[index] = height));
      }
      const offsets = plain.map((_, index) => sum(plain.slice(0, index)));
      expect(plain.map((_, index) => heights.offsetOf(index))).toEqual(offsets);
      expect(heights.total).toBe(sum(plain));
      expect(heights.indexAt(offset)).toBe(
        Math.max(
          0,
          offsets.findLastIndex((start) => start <= offset),
        ),
      );
    });
    return fc.assert(property, { seed: 7, numRuns: 100 });
  });
});

describe('a transcript', () => {
  it('keeps rows in order when an earlier answer grows', () => {
    const transcript = new Transcript([{ kind: 'text', text: 'One' }, { kind: 'text', text: '' }, notice]);
    expect(textsOf(transcript.slice('end', 500))).toEqual(['One', 'notice']);
    transcript.apply({ op: 'append', index: 0, text: '\n\nTwo' });
    expect(textsOf(transcript.slice(0, 500))).toEqual(['One', 'Two', 'notice']);
  });

  it('covers the screen with a bounded number of rows, and accounts for the rest', () => {
    const transcript = new Transcript(Array.from({ length: 100_000 }, () => notice));
    const height = transcript.offsetOf(1);
    const { rows, above, below } = transcript.slice(1_000_000, 900);
    expect(rows.length).toBeLessThan(300);
    expect(above).toBeLessThan(1_000_000);
    expect(above + rows.length * height).toBeGreaterThan(1_000_900);
    expect(above + rows.length * height + below).toBe(100_000 * height);
  });

  it('lays out sub-agents under their calls, however they interleave, nest and are folded', () => {
    const step = fc.record({ parent: fc.option(fc.nat(), { nil: undefined }), toggle: fc.nat() });
    const property = fc.property(fc.array(step, { minLength: 1, maxLength: 30, size: 'max' }), (steps) => {
      const transcript = new Transcript([]);
      const parents = steps.map(({ parent }, index) =>
        index > 0 && parent !== undefined ? parent % index : undefined,
      );
      const open = new Set();
      steps.forEach(({ toggle }, index) => {
        transcript.apply({ op: 'set', index, item: { kind: 'tool', parent: parents[index] } });
        const call = toggle % (index + 1);
        transcript.toggleSteps(call);
        if (!open.delete(call)) open.add(call);
      });
      const rowsUnder = (call) =>
        parents.flatMap((parent, index) => {
          if (parent !== call) return [];
          const fold = parents.includes(index) ? [{ index, part: 1 }] : [];
          return [{ index, part: 0 }, ...fold, ...(open.has(index) ? rowsUnder(index) : [])];
        });
      const expected = rowsUnder(undefined);
      for (const top of [0, 'end']) expect(transcript.slice(top, 5000).rows).toMatchObject(expected);
      const height = transcript.height / expected.length;
      expect(expected.map((_, at) => transcript.placeAt(at * height))).toEqual(expected);
    });
    return fc.assert(property, { seed: 7, numRuns: 100 });
  });

  it('indents in place the steps that name no call, or a wrong one', () => {
    const steps = [undefined, 0, 9].map((parent) => ({ kind: 'text', text: 'Step', nested: true, parent }));
    expect(new Transcript([notice, ...steps]).slice(0, 500).rows.map((row) => row.depth)).toEqual([0, 1, 1, 1]);
  });

  it('knows the first request that is still open', () => {
    const approval = { kind: 'approval', request: { id: 'a', kind: 'other', title: 'Do', files: [] } };
    const transcript = new Transcript([notice, approval, { kind: 'question', id: 'q', questions: [], open: true }]);
    expect(transcript.firstWaiting).toBe(1);
    transcript.apply({ op: 'set', index: 1, item: { ...approval, outcome: 'allowed' } });
    expect(transcript.firstWaiting).toBe(2);
  });
});
