// Drives the workbench in a browser as a user would.
import { setTimeout as sleep } from 'node:timers/promises';
import { chromium } from 'playwright-core';
import { findChromium } from '../../../scripts/tools/chromium.mjs';

const TIMEOUT = Number(process.env.HITCH_UI_TIMEOUT ?? 60_000);

/** A simulated graphics card costs more than none. */
export const NO_GPU = ['--disable-gpu', '--disable-gpu-rasterization', '--disable-software-rasterizer'];

/** A blank page in a new headless browser. */
export async function openPage(viewport = { width: 1440, height: 900 }) {
  const browser = await chromium.launch({ executablePath: await findChromium(), args: NO_GPU });
  const page = await browser.newPage({
    viewport,
    reducedMotion: 'reduce',
    permissions: ['clipboard-read', 'clipboard-write'],
  });
  page.setDefaultTimeout(TIMEOUT);
  page.on('dialog', (dialog) => dialog.accept().catch(() => {})); // "Leave site?" on reload
  return { page, close: () => browser.close() };
}

async function poll(what, attempt) {
  for (const deadline = Date.now() + TIMEOUT; Date.now() < deadline; await sleep(100)) {
    const value = await attempt();
    if (value) return value;
  }
  throw new Error(`Timed out waiting for ${what}`);
}

async function isShownWebview(frame, selector) {
  if (!frame.parentFrame()?.parentFrame()) return false;
  try {
    const inner = await frame.frameElement();
    const outer = await frame.parentFrame().frameElement();
    const shown = (await inner.getAttribute('id')) === 'active-frame' && (await outer.isVisible());
    return shown && (await frame.locator(selector).count()) > 0;
  } catch {
    return false; // the frame was replaced while we were looking at it
  }
}

/** A whole label. `getByText` would also match the part of a longer one that a search has highlighted. */
export const labelled = (page, label) =>
  page.locator('.label-name', { hasText: new RegExp(`^${label.replace(/\W/g, '\\$&')}$`) });

/** @param {import('playwright-core').Page} page */
export function driveWorkbench(page) {
  async function ready() {
    await page.locator('.monaco-workbench .part.statusbar').waitFor();
    await page.waitForFunction(() => performance.getEntriesByName('code/didLoadExtensions').length > 0);
  }

  /** Runs a command by its exact palette label, such as "View: Close All Editors". */
  async function runCommand(title) {
    const input = page.locator('.quick-input-widget input');
    const row = page
      .locator('.quick-input-list .monaco-list-row')
      .filter({ has: labelled(page, title) })
      .first();
    // The palette lists the commands known when it opened, and closes when a webview takes the focus: so retry.
    await poll(`the command "${title}"`, async () => {
      await page.keyboard.press('F1');
      try {
        await input.fill(`>${title}`, { timeout: 2000 });
        await row.click({ timeout: 5000 });
        return true;
      } catch {
        if (await input.isVisible()) await page.keyboard.press('Escape');
        return false;
      }
    });
  }

  /** The content frame of the visible webview that contains `selector`. Ask again after a reload. */
  function webview(selector = 'body > *') {
    return poll(`a webview that contains "${selector}"`, async () => {
      for (const frame of page.frames()) if (await isShownWebview(frame, selector)) return frame;
    });
  }

  async function reload() {
    await Promise.all([page.waitForEvent('load'), runCommand('Developer: Reload Window')]);
    await ready();
  }

  return { ready, runCommand, webview, reload, screenshot: (path) => page.screenshot({ path }) };
}
