import { expect, it } from 'vitest';
import { mergeTyping, withTyping } from '../../../src/changes/typed';

const bytes = (text) => Buffer.from(text, 'latin1');
const call = (work, ...texts) => work(...texts.map(bytes))?.toString('latin1');

it.each([
  ['mixed line endings', 'a\r\nb\nc\r\n', 'a\r\nb\r\nc\r\n', 'a\r\nb\r\nc\r\nd\r\n', 'a\r\nb\nc\r\nd\r\n'],
  ['a lone CR', 'a\rb\nc\n', 'a\nb\nc\n', 'a\nb\nC\n', 'a\rb\nC\n'],
  ['a byte that is not UTF-8', 'caf\xe9\nb\n', 'caf\xef\xbf\xbd\nb\n', 'caf\xef\xbf\xbd\nB\n', 'caf\xe9\nB\n'],
  ['everything, if nothing was typed', 'a\rb\n', 'a\nb\n', 'a\nb\n', 'a\rb\n'],
])('keeps %s that the editor would not save', (_, original, resaved, typed, expected) => {
  expect(call(withTyping, original, resaved, typed)).toBe(expected);
});

it('does not let an empty line fuse with the CR before it', () => {
  expect(call(withTyping, 'a\rb\n', 'a\nb\n', 'a\n\nb\n')).toBe('a\n\nb\n');
});

it('merges a write into unsaved text, also on the very next line', () => {
  expect(call(mergeTyping, 'a\nb\nc\n', 'a\nB\nc\n', 'A\nb\nc\nd\n')).toBe('A\nB\nc\nd\n');
});

it('refuses a write to a line that the user has typed in', () => {
  expect(call(mergeTyping, 'a\nb\n', 'a\nagent\n', 'a\nmine\n')).toBeUndefined();
});
