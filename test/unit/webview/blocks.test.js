import * as fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { splitBlocks, Splitter, wholeCode } from '../../../src/webview/markdown/blocks';
import { lex } from '../../../src/webview/markdown/lex';

const SEEDED = { seed: 20_261, numRuns: 200 };

const PARTS = [
  '# Title',
  'A **bold** word\nand a second line',
  '- one\n- two\n  - deeper',
  '1. first\n\n   more of it\n\n1. second',
  '1. run\n   ```sh\n   a\n\n   b\n   ```\n2. done',
  '- ```\n  in an item\n\n  ```',
  '- [x] done\n- [ ] open',
  '> quoted\n> ```\n> code\n> ```',
  '| a | b |\n|---|--:|\n| 1 | 2 |',
  '```ts\nconst a = 1;\n\n# not a heading\n```',
  'Right above\n````md\n```\ninner\n```\n````\nright below',
  '~~~\n```\n~~~',
  '``` not a fence ```',
  '***',
  '<div>\n\nPromise<Result>',
];
const wellFormed = fc.array(fc.constantFrom(...PARTS), { maxLength: 8 }).map((parts) => `${parts.join('\n\n')}\n`);

const SCRAPS = ['\n', '\n\n', '\r\n', '```', '~~~', '`', '- ', '-', '1. ', '  ', '    ', '> ', '|a|', '|-|', '# ', 'x'];
const LONG = ['word '.repeat(700), '😀'.repeat(1600), '- item\n'.repeat(60), '  line\n'.repeat(110)];
const anything = fc
  .array(fc.constantFrom(...SCRAPS, ...PARTS, ...LONG), { maxLength: 30, size: 'max' })
  .map((scraps) => scraps.join(''));

/** What a token draws, without the source text that it came from. */
function shape(token) {
  if (token.type === 'code') return { code: token.text, language: token.lang ?? '' };
  return JSON.stringify(token, (key, value) => (key === 'raw' ? undefined : value));
}
const shapes = (source) => lex(source).flatMap((token) => (token.type === 'space' ? [] : shape(token)));

describe('splitting Markdown', () => {
  it('gives the same blocks under any chunking, and never touches one that it called settled', () => {
    const sizes = fc.array(fc.oneof(fc.integer({ min: 1, max: 5 }), fc.integer({ min: 1, max: 4000 })), {
      size: 'large',
    });
    const property = fc.property(anything, sizes, (text, lengths) => {
      const splitter = new Splitter();
      let at = 0;
      for (const length of [...lengths, text.length]) {
        const before = [...splitter.blocks];
        const changed = splitter.push(text.slice(at, (at += length)));
        expect(before.slice(0, changed).every((block, index) => block === splitter.blocks[index])).toBe(true);
      }
      expect(splitter.blocks).toEqual(splitBlocks(text));
    });
    return fc.assert(property, SEEDED);
  });

  it('draws, block by block, what a parse of the whole text would', () => {
    const property = fc.property(wellFormed, (text) => {
      const blocks = splitBlocks(text);
      const drawn = blocks.flatMap((block, index) =>
        block.kind === 'code' ? { code: wholeCode(blocks, index), language: block.language } : shapes(block.text),
      );
      expect(drawn).toEqual(shapes(text));
    });
    return fc.assert(property, SEEDED);
  });

  it('keeps every block small and loses no word', () => {
    const words = (text) => text.match(/word|item|line|😀/gu)?.length ?? 0;
    const property = fc.property(anything, (text) => {
      // A fence's first line and a table's repeated head are not drawn once each.
      fc.pre(!/(```|~~~).*(word|item|line|😀)|(word|item|line|😀).*\r?\n[ |]*-*\|/u.test(text));
      const blocks = splitBlocks(text);
      expect(blocks.every((block) => block.text.length < 10_000 && block.text.isWellFormed())).toBe(true);
      expect(words(blocks.map((block) => block.text).join('\n'))).toBe(words(text));
    });
    return fc.assert(property, SEEDED);
  });

  it('cuts long code into parts that add up to the whole', () => {
    const code = `${'a();\n\n'.repeat(200)}${'x'.repeat(9000)}\nlast`;
    const blocks = splitBlocks(`\`\`\`js\n${code}\n\`\`\`\nAfter\n\`\`\`\nother\n\`\`\``);
    expect(blocks.length).toBeGreaterThan(8);
    expect(wholeCode(blocks, 0)).toBe(code);
  });

  it('repeats the head of a long table, and carries on the numbers of a long list', () => {
    const tables = splitBlocks(`| a |\n|---|\n${'| 1 |\n'.repeat(120)}`).map(({ text }) => lex(text)[0]);
    expect(tables.map((table) => table.rows.length)).toEqual([48, 50, 22]);
    const list = Array.from({ length: 120 }, (_, index) => `${index + 1}. item\n`).join('');
    expect(splitBlocks(list).map(({ text }) => lex(text)[0].start)).toEqual([1, 51, 101]);
  });

  it('shows neither half a closing fence nor a heading made by the dash of a coming list', () => {
    expect(splitBlocks('```\ncode\n``')[0].text).toBe('code\n');
    expect(lex(splitBlocks('Steps:\n-')[0].text)[0].type).toBe('paragraph');
  });
});
