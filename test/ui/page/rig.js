// The built chat page in Chromium, with the test in the place of the extension host.
import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import axe from 'axe-core';
import { build } from 'esbuild';
import { chromium } from 'playwright-core';
import { findChromium } from '../../../scripts/tools/chromium.mjs';
import { NO_GPU } from '../../support/editor/workbench.mjs';

/** colors.json has, in this order, what VS Code 1.114 gives a webview in its Modern and high-contrast themes. */
export const THEMES = ['dark', 'light', 'high-contrast', 'high-contrast-light'];

export const IDLE = {
  session: 'one',
  phase: 'idle',
  folders: ['/project'],
  profile: 'claude-code',
  mode: 'edit',
  changes: { files: 0, added: 0, removed: 0 },
  comments: 0,
  queue: [],
  meter: {},
};

/** Nothing listens here: every request is answered from the build's folder. */
const ORIGIN = 'http://localhost';
const CSP = `default-src 'none'; script-src ${ORIGIN}; style-src ${ORIGIN}; font-src ${ORIGIN}`;

function html(theme) {
  const classes = theme === 'high-contrast-light' ? `vscode-${theme} vscode-high-contrast` : `vscode-${theme}`;
  return `<!doctype html><html lang="en"><meta charset="utf-8"><title>Chat</title>
    <meta http-equiv="Content-Security-Policy" content="${CSP}">
    <link rel="stylesheet" href="theme.css"><link rel="stylesheet" href="chat.css">
    <body class="${classes}"><div id="root"></div><script type="module" src="chat.js"></script>`;
}

async function themeCss(theme) {
  const colors = JSON.parse(await readFile(new URL('colors.json', import.meta.url), 'utf8'));
  const variables = Object.entries(colors).flatMap(([name, values]) => {
    const value = values[THEMES.indexOf(theme)];
    return value ? [`--vscode-${name}: ${value};`] : [];
  });
  return `html {
    ${variables.join('\n')}
    --vscode-font-family: system-ui, sans-serif;
    --vscode-font-size: 13px;
    --vscode-editor-font-family: monospace;
    background: var(--vscode-sideBar-background);
    scrollbar-color: var(--vscode-scrollbarSlider-background) var(--vscode-editor-background);
  }`;
}

function standInForVsCode() {
  globalThis.posted = [];
  globalThis.acquireVsCodeApi = () => ({
    postMessage: (message) => globalThis.posted.push(message),
    getState: () => JSON.parse(sessionStorage.getItem('state')) ?? undefined,
    setState: (state) => sessionStorage.setItem('state', JSON.stringify(state)),
  });
}

/** Runs in the page. Long enough for the rows to be drawn, measured, and drawn again. */
async function frames() {
  for (let frame = 0; frame < 4; frame++) await new Promise(requestAnimationFrame);
}

const ROUTINE = ['draft', 'focused', 'ask'];

function drive(page) {
  const settle = () => page.evaluate(frames);
  async function tell(message) {
    await page.evaluate((data) => globalThis.postMessage(data), message);
    await settle();
  }
  const log = page.getByRole('log', { name: 'Conversation' });
  return {
    page,
    log,
    input: page.getByRole('textbox', { name: 'Message' }),
    button: (name) => page.getByRole('button', { name }),
    tell,
    settle,
    setState: (state) => tell({ type: 'state', state: { ...IDLE, ...state } }),
    set: (index, item) => tell({ type: 'patches', patches: [{ op: 'set', index, item }] }),
    append: (index, text) => tell({ type: 'patches', patches: [{ op: 'append', index, text }] }),
    /** What the page has said to the host since `ready`, but for what it says all the time. */
    posted: async () =>
      (await page.evaluate(() => globalThis.posted.slice(1))).filter(({ type }) => !ROUTINE.includes(type)),
    distanceToEnd: () => log.evaluate((element) => element.scrollHeight - element.clientHeight - element.scrollTop),
    /** What axe-core finds serious or critical. */
    async faults() {
      if (!(await page.evaluate(() => 'axe' in globalThis))) await page.evaluate(axe.source);
      const { violations } = await page.evaluate(() => globalThis.axe.run({ resultTypes: ['violations'] }));
      const serious = violations.filter(({ impact }) => impact === 'serious' || impact === 'critical');
      return serious.flatMap(({ nodes }) => nodes.map((node) => `${node.html}: ${node.failureSummary}`));
    },
    async scrollBy(pixels) {
      await log.evaluate((element, top) => element.scrollBy({ top }), pixels);
      await settle();
    },
  };
}

export async function startRig() {
  const folder = await mkdtemp(join(tmpdir(), 'hitch-page-'));
  await build({
    entryPoints: { chat: fileURLToPath(new URL('../../../src/webview/main.tsx', import.meta.url)) },
    outdir: folder,
    bundle: true,
    minify: true,
    format: 'esm',
    splitting: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  });
  const browser = await chromium.launch({
    executablePath: await findChromium(),
    args: NO_GPU,
    ignoreDefaultArgs: ['--hide-scrollbars'],
  });
  const context = await browser.newContext();
  context.setDefaultTimeout(30_000);
  await context.addInitScript(standInForVsCode);
  const errors = [];

  async function open({ items = [], state, theme = 'dark', width = 400, height = 700 } = {}) {
    const page = await context.newPage();
    await page.setViewportSize({ width, height });
    page.on('pageerror', (error) => errors.push(error.message));
    page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
    await page.route('**', async (route) => {
      const { pathname } = new URL(route.request().url());
      if (pathname === '/') return route.fulfill({ contentType: 'text/html', body: html(theme) });
      if (pathname === '/theme.css') return route.fulfill({ contentType: 'text/css', body: await themeCss(theme) });
      return route.fulfill({ path: join(folder, pathname) });
    });
    await page.goto(ORIGIN);
    const chat = drive(page);
    await chat.tell({ type: 'reset', items, state: { ...IDLE, ...state } });
    return chat;
  }

  return {
    open,
    /** Closes the pages, and returns their errors, breaches of the content security policy among them. */
    async closePages() {
      await Promise.all(context.pages().map((page) => page.close()));
      return errors.splice(0);
    },
    async close() {
      await browser.close();
      await rm(folder, { recursive: true, force: true });
    },
  };
}
