import { expect, it } from 'vitest';
import { findPlaces, placeInCode, placeInLink } from '../../../src/webview/markdown/places';

it.each([
  ['See src/a.ts:12.', 'src/a.ts:12', { path: 'src/a.ts', line: 12 }],
  ['(main.go:3:14)', 'main.go:3:14', { path: 'main.go', line: 3, column: 14 }],
  ['a.py:3-9, then', 'a.py:3-9', { path: 'a.py', line: 3, endLine: 9 }],
  ['../a.rs#L3C2-L9', '../a.rs#L3C2-L9', { path: '../a.rs', line: 3, column: 2, endLine: 9 }],
  ['at C:\\app\\a.cs:7:2', 'C:\\app\\a.cs:7:2', { path: 'C:\\app\\a.cs', line: 7, column: 2 }],
  ['src/a.ts(4,7): error', 'src/a.ts(4,7)', { path: 'src/a.ts', line: 4, column: 7 }],
  ['File "/app/a.py", line 8, in f', '/app/a.py", line 8', { path: '/app/a.py', line: 8 }],
  ['at f (file:///a%20b/c.mjs:2:5)', 'file:///a%20b/c.mjs:2:5', { path: '/a b/c.mjs', line: 2, column: 5 }],
  ['app/(shop)/[id]/page.tsx:5', 'app/(shop)/[id]/page.tsx:5', { path: 'app/(shop)/[id]/page.tsx', line: 5 }],
  ['Makefile:20: *** stop', 'Makefile:20', { path: 'Makefile', line: 20 }],
  ['größe/日本.xyz:1:const a', 'größe/日本.xyz:1', { path: 'größe/日本.xyz', line: 1 }],
])('finds a place in %j', (text, shown, place) => {
  expect(findPlaces(text).map((found) => [text.slice(found.start, found.end), found.place])).toEqual([[shown, place]]);
});

it.each([
  'at 12:30:45 or 2026/01/02:10:15',
  'localhost:3000, 127.0.0.1:80, [::1]:443, example.com:8080 and db.internal:5432',
  'https://example.com/a.js:3:4 and http://host:8080/x?file=b.ts:3',
  'git@example.sh:22 and //host/share/a.ts:1 and \\\\host\\share\\a.ts:1',
  'node:22, library/node:22, ghcr.io/a/b.c:1, v1.2:3 and a ratio of 1.5:1',
  'console.log(1, 2) and Math.max(1,2)',
  'a.ts:0, a.ts:12px, a.ts:1.5 and a.ts',
])('finds none in %j', (text) => expect(findPlaces(text)).toEqual([]));

it('is quick on lines that are made to be slow', () => {
  const started = performance.now();
  for (const piece of ['a', 'a/', '[', '(a)/', '[a]', '://', 'a.b '])
    findPlaces(`${piece.repeat(1990 / piece.length)} :1`);
  expect(performance.now() - started).toBeLessThan(1000);
});

it.each([
  ['C:\\Program Files (x86)\\a.c:3', { path: 'C:\\Program Files (x86)\\a.c', line: 3 }],
  ['src/cart.ts', { path: 'src/cart.ts' }],
  ['cat src/cart.ts:3', undefined],
  ['response.json', undefined],
  ['application/json', undefined],
])('reads the inline code %j', (code, place) => expect(placeInCode(code)).toEqual(place));

it.each([
  ['a.ts:12', { path: 'a.ts', line: 12 }],
  ['/app/my%20file.ts#L3-L5', { path: '/app/my file.ts', line: 3, endLine: 5 }],
  ['file:///C:/app/a.ts#L3', { path: 'C:/app/a.ts', line: 3 }],
  ['docs/api.md#tools', { path: 'docs/api.md' }],
  ['src/editor/', { path: 'src/editor/' }],
  ...['#top', 'tel:123', 'command:a.ts', 'vscode://a/b.ts', 'https://a.dev/b.ts:1', 'www.example.com'].map((h) => [h]),
  ...['//host/a.ts', '%5C%5Chost/a.ts', 'file://host/a.ts', 'file:////host/a.ts'].map((href) => [href]),
])('reads the link %j', (href, place = undefined) => expect(placeInLink(href)).toEqual(place));
