import { expect, it } from 'vitest';
import { changedWords } from '../../../src/changes/word-diff';

const stressed = (before, after) => changedWords(before, after).map((span) => after.slice(...span));

it('stresses whole words, and joins those that only a space parts', () => {
  expect(stressed('const total = price + tax;', 'const totals = price + tax;')).toEqual(['totals']);
  expect(stressed('the old grey cat sat down here', 'the new black cat sat down here')).toEqual(['new black']);
});

it('never cuts a character in two', () => {
  expect(stressed('naïve status 😀 here', 'naïf status 😁 here')).toEqual(['naïf', '😁']);
});

it('stresses nothing in a line that was rewritten, or that is too long to read', () => {
  expect(stressed('return cents / 100;', 'throw new Error("no")')).toEqual([]);
  expect(stressed('a '.repeat(9000), `${'a '.repeat(9000)}b`)).toEqual([]);
});
