// A fresh editor on the sample project, with the real CLIs and a scripted model, to take one picture in.
import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { onTestFinished } from 'vitest';
import { startModel } from '../support/model.mjs';
import { createSandbox } from '../support/sandbox.mjs';
import { openHitch } from '../support/ui.mjs';

const VIEWPORT = { width: 1400, height: 760 };
const CHAT_WIDTH = 380;

/** The Harnesses view shows where each CLI is, which should not be the path of somebody's checkout. */
function installInHome({ home, env }) {
  const [pinned, ...system] = env.PATH.split(delimiter);
  const bin = join(home, '.local/bin');
  mkdirSync(bin, { recursive: true });
  for (const name of readdirSync(pinned)) symlinkSync(join(pinned, name), join(bin, name));
  return { ...env, PATH: [bin, ...system].join(delimiter) };
}

async function widenChat({ page }) {
  const { x, y } = await page.locator('.part.auxiliarybar').boundingBox();
  await page.mouse.move(x, y + 300);
  await page.mouse.down();
  await page.mouse.move(VIEWPORT.width - CHAT_WIDTH, y + 300);
  await page.mouse.up();
}

/** @param {(world: { sandbox: object, model: object }) => object} settingsFor the user's settings, or a promise of them */
export async function openScene(picture, settingsFor, { chat = true } = {}) {
  const [sandbox, model] = await Promise.all([createSandbox(), startModel()]);
  onTestFinished(() => Promise.all([model.close(), sandbox.dispose()]));
  const folder = join(sandbox.workspace, 'shop');
  cpSync('demo/sample', folder, { recursive: true });
  const git = (...args) => execFileSync('git', args, { cwd: folder, env: sandbox.env });
  git('init', '-q', '-b', 'main');
  git('add', '-A');
  git('-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', 'commit', '-qm', 'Start');

  const settings = {
    'breadcrumbs.enabled': false,
    'editor.minimap.enabled': false,
    ...(await settingsFor({ sandbox, model })),
  };
  const ui = await openHitch({ folder, env: installInHome(sandbox), settings, viewport: VIEWPORT });
  onTestFinished(async ({ task }) => {
    if (task.result.state === 'fail') await ui.shot(`failed-picture-${picture}`);
    await ui.close();
  });
  await ui.showChanges();
  if (chat) {
    await ui.openChat();
    await ui.welcomed();
    await widenChat(ui);
  }

  async function take() {
    await ui.page.mouse.move(VIEWPORT.width / 2, VIEWPORT.height - 10);
    await sleep(1500); // for colours, and for scroll bars and hovers to fade
    await ui.page.locator('.statusbar .codicon-modifier-spin').first().waitFor({ state: 'hidden' });
    await ui.screenshot(`docs/images/${picture}.png`);
  }
  return { ui, model, take, at: (name) => join(folder, name) };
}
