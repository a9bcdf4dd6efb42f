import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { splitLines } from '../../src/runtime/lines';

const TOO_LONG = Symbol('too long');

function split(chunks, maxBytes) {
  const seen = [];
  const lines = splitLines({ onLine: (line) => seen.push(line), onTooLong: () => seen.push(TOO_LONG), maxBytes });
  for (const chunk of chunks) lines.push(Buffer.from(chunk));
  lines.end();
  return seen;
}

function cut(bytes, sizes) {
  const chunks = [];
  for (let at = 0; at < bytes.length; at += chunks.at(-1).length) {
    chunks.push(bytes.subarray(at, at + sizes[chunks.length % sizes.length]));
  }
  return chunks;
}

const line = fc
  .string({ unit: fc.constantFrom('a', ' ', 'é', '世', '🙂', '\r', '\u2028', '\u2029', '\uFEFF', '\0') })
  .filter((text) => !text.endsWith('\r'));
const sizes = fc.array(fc.integer({ min: 1, max: 9 }), { minLength: 1 });

it('gives the same lines however the bytes are cut', () => {
  const property = fc.property(
    fc.array(fc.tuple(line, fc.constantFrom('\n', '\r\n'))),
    line,
    sizes,
    (ended, last, cuts) => {
      const expected = [...ended.map(([text]) => text), ...(last ? [last] : [])];
      expect(split(cut(Buffer.from(ended.flat().join('') + last), cuts))).toEqual(expected);
    },
  );
  return fc.assert(property, { seed: 1, numRuns: 500 });
});

it('refuses each line over the limit once, and reads on', () => {
  const property = fc.property(fc.array(line), sizes, (lines, cuts) => {
    const bytes = Buffer.from(lines.map((text) => `${text}\n`).join(''));
    expect(split(cut(bytes, cuts), 10)).toEqual(lines.map((text) => (Buffer.byteLength(text) > 10 ? TOO_LONG : text)));
  });
  return fc.assert(property, { seed: 2, numRuns: 500 });
});

it('reads a 10 MB line in small chunks in linear time', () => {
  const chunks = cut(Buffer.alloc(10_000_000, 'x'), [100]);
  const began = performance.now();
  expect(split(chunks).map((text) => text.length)).toEqual([10_000_000]);
  // Copying or scanning the whole line for each chunk would touch 500 GB.
  expect(performance.now() - began).toBeLessThan(5000);
});
