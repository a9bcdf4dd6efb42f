// What is in hitch.vsix. It is in this layer because that has the package, on every system.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import JSZip from 'jszip';
import ts from 'typescript';
import { expect, it, onTestFinished } from 'vitest';

const bytes = readFileSync('hitch.vsix');
const zip = await JSZip.loadAsync(bytes);
const files = zip.file(/^extension\//).map(({ name }) => name.slice('extension/'.length));
const text = (name) => zip.file(`extension/${name}`).async('string');
const manifest = JSON.parse(await text('package.json'));

it('is at most 800 KB', () => {
  expect(bytes.length).toBeLessThanOrEqual(800 * 1024);
});

it('holds the bundles, the legal texts, the types and nothing else', () => {
  expect(files.filter((name) => !/^(media\/|dist\/webview\/[\w-]+\.(js|css|ttf)$)/.test(name)).sort()).toEqual([
    'LICENSE.txt',
    'changelog.md',
    'dist/ThirdPartyNotices.txt',
    'dist/api.d.ts',
    'dist/extension.js',
    'dist/lookout.js',
    'dist/main.js',
    'dist/mcp.js',
    'dist/otlp.js',
    'package.json',
    'readme.md',
  ]);
  const pages = ['chat.js', 'chat.css', 'board.js', 'board.css'].map((name) => `dist/webview/${name}`);
  expect(files).toEqual(expect.arrayContaining(pages));
});

it('holds the media that the manifest and the chat tabs name, and no others', () => {
  const named = [...JSON.stringify(manifest).match(/media\/[\w/.-]+/g), 'media/tab-dark.svg', 'media/tab-light.svg'];
  expect(new Set(files.filter((name) => name.startsWith('media/')))).toEqual(new Set(named));
});

it('has the licence of each library, also of those that come inside another', async () => {
  const notices = (await text('dist/ThirdPartyNotices.txt')).split(/^={80}\n/m).slice(1);
  const names = notices.map((notice) => notice.split(' ')[0]);
  const direct = Object.keys(manifest.dependencies);
  expect(names).toEqual(expect.arrayContaining([...direct, 'graceful-fs', 'content-type']));
  expect(names).not.toContain('vitest');
  for (const notice of notices) {
    // Any other licence needs a look before it is shipped.
    expect(notice.split('\n')[0]).toMatch(/\((MIT|ISC|BSD-[23]-Clause|Apache-2\.0|BlueOak-1\.0\.0|CC-BY-4\.0)\)$/);
    expect(notice).toMatch(/permission|redistribution/i);
  }
});

it("has types that check another extension's calls", async () => {
  const folder = mkdtempSync(join(tmpdir(), 'hitch-types-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  mkdirSync(join(folder, 'hitch'));
  writeFileSync(join(folder, 'hitch/index.d.ts'), await text(manifest.types.replace('./', '')));
  const caller = `
    import type { HitchApi } from './hitch';
    export const good = async (api: HitchApi): Promise<string> => (await (await api.startSession()).send('Hi')).text;
    export const bad = (api: HitchApi) => api.startSession({ profil: 'codex' });`;
  writeFileSync(join(folder, 'caller.ts'), caller);
  const options = { strict: true, lib: ['lib.es2022.d.ts'], types: [], noEmit: true };
  const vscode = resolve('node_modules/@types/vscode/index.d.ts');
  const errors = ts.getPreEmitDiagnostics(ts.createProgram([join(folder, 'caller.ts'), vscode], options));
  expect(errors.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, '\n'))).toEqual([
    expect.stringContaining("'profil' does not exist"),
  ]);
});

it('has a page with no link or picture that would be broken there, and no step for a checkout', async () => {
  const page = await text('readme.md');
  expect(page).toContain('## Get started');
  expect(page).toContain('never been run');
  expect(page).not.toMatch(/\]\((?!https:|#)|npm start|<!--/);
});
