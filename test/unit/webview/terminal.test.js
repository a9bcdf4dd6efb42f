import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { screenOf } from '../../../src/webview/rows/terminal';
import { plainOutput } from '../../../src/webview/text';

it.each([
  ['downloading\r\x1b[Kdone', 'done'],
  ['long line\x1b[2K\x1b[1Gok', 'ok'],
  ['abc\rX', 'Xbc'],
  ['working -\b\\\b|', 'working |'],
  ['a 1%\nb 1%\n\x1b[2Aa 9%\n\x1b[1Bend', 'a 9%\nb 1%\nend'],
  ['keep\nold\nold\n\x1b[2F\x1b[Jnew', 'keep\nnew'],
  ['before\n\x1b[2J\x1b[H\x1b[?25lafter\x07', 'before\nafter'],
  ['\x1b]0;title\x07\x1b]52;c;aGk=\x1b\\\x1bPq\x1b\\text', 'text'],
  ['\x1b[99A\x1b[99Dtop\n\n\tend', 'top\n\n\tend'],
])('draws %j as %j', (output, shown) => expect(plainOutput(output)).toBe(shown));

it('does not let a cursor movement make a huge page', () => {
  expect(plainOutput('\x1b[999999999B\x1b[999999999C\x1b[999999999Cx').length).toBeLessThan(300);
});

it.each([
  ['31', { ink: 'var(--vscode-terminal-ansiRed)' }],
  ['1;94', { ink: 'var(--vscode-terminal-ansiBrightBlue)', decorations: ['bold'] }],
  ['38;5;2', { ink: 'var(--vscode-terminal-ansiGreen)' }],
  ['38;5;208', { ink: 'rgb(255, 135, 0)' }],
  ['48;5;232', { paper: 'rgb(8, 8, 8)' }],
  ['38:2::1:2:3', { ink: 'rgb(1, 2, 3)' }],
  ['4:3', { decorations: ['underline'] }],
  ['7;31', { paper: 'var(--vscode-terminal-ansiRed)' }],
])('paints with the code %s, over line ends and up to the reset', (code, look) => {
  const [, { looks }] = screenOf(`\x1b[${code}m\na\x1b[mb`);
  expect(looks).toMatchObject([look, undefined]);
});

it('shows no part of a sequence, wherever the output has been cut so far', () => {
  const output = '\x1b[1;38;5;208mx\x1b]8;;https://example.com\x1b\\x\x1b]8;;\x07\x1b(B\x1b[0m';
  for (let end = 0; end <= output.length; end++) expect(plainOutput(output.slice(0, end))).toMatch(/^x*$/);
});

it('lets no control character through', () => {
  const piece = fc.constantFrom(...'\x1b\x1b[[];?0129AABCDEFGJKKmm\r\n\b\x07\0 x');
  const isClean = (output) => !/[^\n -~]/.test(plainOutput(output));
  fc.assert(fc.property(fc.string({ unit: piece, size: 'large' }), isClean), { seed: 5, numRuns: 500 });
});
