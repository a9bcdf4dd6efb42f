// Renders media/icon.png from media/icon.svg, because an extension's icon may not be an SVG.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { ROOT } from './lib/process.mjs';
import { findChromium } from './tools/chromium.mjs';

const browser = await chromium.launch({ executablePath: await findChromium() });
try {
  const page = await browser.newPage();
  await page.setContent(await readFile(join(ROOT, 'media/icon.svg'), 'utf8'));
  await page.locator('svg').screenshot({ path: join(ROOT, 'media/icon.png'), omitBackground: true });
} finally {
  await browser.close();
}
