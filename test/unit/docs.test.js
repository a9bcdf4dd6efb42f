import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { marked } from 'marked';
import { expect, it } from 'vitest';
import { extensionPage } from '../../scripts/lib/extension-page.mjs';
import { REFERENCE, renderReference } from '../../scripts/lib/reference.mjs';

const read = (file) => readFileSync(file, 'utf8');
const manifest = JSON.parse(read('package.json'));
const inFolder = (folder, ending) =>
  readdirSync(folder).flatMap((name) => (name.endsWith(ending) ? `${folder}/${name}` : []));
const MANUAL = inFolder('docs', '.md');
const PAGES = ['README.md', 'CHANGELOG.md', ...MANUAL];

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(read(page)), (token) => void (types.includes(token.type) && found.push(token)));
  return found;
}

const linksOf = (page) =>
  tokensOf(page, 'link', 'image')
    .filter(({ href }) => !/^\w+:/.test(href))
    .map(({ href }) => href.split('#'))
    .map(([path, anchor]) => ({ page, file: path ? posix.join(posix.dirname(page), path) : page, anchor }));

const anchorsOf = (page) =>
  tokensOf(page, 'heading').map(({ text }) =>
    text
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );

it('has the reference that "npm run schema" writes, with every setting and command', async () => {
  const reference = read(REFERENCE);
  expect(reference).toBe(await renderReference(manifest));
  const { configuration, commands } = manifest.contributes;
  const names = [...Object.keys(configuration.properties), ...commands.map(({ command }) => command)];
  for (const name of [...names, 'environment.keyPath', 'mcp.<name>.url']) expect(reference).toContain(`| \`${name}\` `);
});

it('has no link to a missing file or heading', () => {
  const isBroken = ({ file, anchor }) => !existsSync(file) || (anchor && !anchorsOf(file).includes(anchor));
  expect(PAGES.flatMap(linksOf).filter(isBroken)).toEqual([]);
});

it('lists every page in the README, and shows every picture', () => {
  const files = (pages) => pages.flatMap(linksOf).map(({ file }) => file);
  expect(files(['README.md'])).toEqual(expect.arrayContaining(MANUAL));
  expect(files(PAGES)).toEqual(expect.arrayContaining(inFolder('docs/images', '')));
});

it('names only commands that exist', () => {
  const titles = manifest.contributes.commands.map(({ title }) => title.replace('...', ''));
  const named = [...PAGES, ...inFolder('media/walkthrough', '.md')]
    .flatMap((page) => tokensOf(page, 'strong'))
    .flatMap(({ text }) => /^Hitch: (.+?)(\.\.\.)?$/.exec(text.replace(/\s+/g, ' '))?.[1] ?? []);
  expect(named).toContain('Open Chat');
  expect(named.filter((title) => !titles.includes(title))).toEqual([]);
});

it("keeps the README's pictures and links for the extension's page only if they can be reached", () => {
  const [online, offline] = [true, false].map((online) => extensionPage(read('README.md'), { online }));
  expect(online).toMatch(/!\[.+\]\(docs\/images\/[^]*\[Reference\]\(docs\/reference\.md\)/);
  expect(offline).not.toMatch(/\]\(docs\/|these pictures/);
  expect(offline).toContain('200 kills at random moments lost no event');
});
