import { existsSync } from 'node:fs';
import { join, sep } from 'node:path';
import { isProgram, onPath, ROOT, runOrThrow } from '../lib/process.mjs';
import { fetchFromFirst, installDebianPackage, override, requireReachable } from './sources.mjs';

const NAMES = ['chromium', 'google-chrome', 'google-chrome-stable', 'chromium-browser'];

function installed() {
  const applications = [
    '/Applications/Chromium.app/Contents/MacOS/Chromium',
    '/Applications/Google Chrome.app/Contents/MacOS/Google Chrome',
    ...[process.env.ProgramFiles, process.env.LOCALAPPDATA]
      .filter(Boolean)
      .map((folder) => join(folder, 'Google/Chrome/Application/chrome.exe')),
  ];
  return NAMES.map((name) => onPath(name)).find(Boolean) ?? applications.find(isProgram);
}

async function downloaded() {
  const { chromium } = await import('playwright-core');
  const program = chromium.executablePath();
  const parts = program.split(sep);
  const folder = parts.slice(0, parts.findLastIndex((part) => /^chromium-\d+$/.test(part)) + 1).join(sep);
  // Playwright writes this file once the archive is unpacked.
  return isProgram(program) && existsSync(join(folder, 'INSTALLATION_COMPLETE')) ? program : undefined;
}

async function download() {
  await requireReachable(process.env.PLAYWRIGHT_DOWNLOAD_HOST || 'https://cdn.playwright.dev');
  const playwright = join(ROOT, 'node_modules/playwright-core/cli.js');
  await runOrThrow([process.execPath, playwright, 'install', '--no-shell', 'chromium']);
  return downloaded();
}

/** The path of a Chromium or Chrome. Fetches one if there is none. */
export async function findChromium() {
  return (
    override('HITCH_CHROMIUM') ??
    installed() ??
    (await downloaded()) ??
    fetchFromFirst(
      'Chromium',
      {
        "Playwright's download": download,
        "Debian's package": () => installDebianPackage('chromium').then(installed),
      },
      'Install Chromium or Chrome (on Debian: sudo apt-get install chromium), or set HITCH_CHROMIUM to its path.',
    )
  );
}
