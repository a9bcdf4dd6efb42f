import { expect, it } from 'vitest';
import { addedOutput } from '../../src/harnesses/live-output';

const lines = (from, to) => Array.from({ length: to - from }, (_, index) => `line ${from + index}\n`).join('');

it('gives each line once, also when a report holds only the end of the output', () => {
  const reports = [lines(0, 100), lines(0, 100), lines(0, 300), `...\n\n${lines(150, 450)}`, lines(350, 600)];
  expect(reports.map((now, index) => addedOutput(reports[index - 1] ?? '', now)).join('')).toBe(lines(0, 600));
});

it('marks the gap if output has gone by between two reports', () => {
  expect(addedOutput(lines(0, 100), lines(500, 600))).toBe(`\n…\n${lines(500, 600)}`);
});
