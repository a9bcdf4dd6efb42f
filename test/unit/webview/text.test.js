import { expect, it } from 'vitest';
import { decodeEntities, lex } from '../../../src/webview/markdown/lex';
import { describeDuration, describeReset, plainOutput } from '../../../src/webview/text';

it.each([
  ['\x1b[1;31mred\x1b[0m\r\nnext\n', 'red\nnext'],
  ['10%\r50%\r100%\ndone', '100%\ndone'],
  ['\x1b]8;;https://example.com\x1b\\link\x1b]8;;\x07\x1b(B', 'link'],
  ['cut off\x1b[38;5', 'cut off'],
])('shows the output %j as %j', (output, shown) => expect(plainOutput(output)).toBe(shown));

it.each([
  [420, '0.4s'],
  [9990, '10s'],
  [59_600, '1m 0s'],
  [3_720_000, '1h 2m'],
])('shows %d ms as %s', (ms, shown) => expect(describeDuration(ms)).toBe(shown));

it.each([
  [0.2, /^Resets in 1m, at /],
  [125, /^Resets in 2h 5m, at /],
  [60 * 20, /^Resets in 20h 0m, at .+ on /],
  [60 * 24 * 5, /^Resets in 5 days, at .+ on /],
])('says when a limit is reset in %d minutes', (minutes, shown) => {
  const now = new Date(2026, 0, 5, 9).getTime();
  expect(describeReset(now + minutes * 60_000, now)).toMatch(shown);
});

it('reads each entity in prose once', () => {
  const [{ tokens }] = lex('a &lt; b &amp;lt; &#169; &unknown; R&D');
  expect(tokens.map((token) => decodeEntities(token.text)).join('')).toBe('a < b &lt; © &unknown; R&D');
});
