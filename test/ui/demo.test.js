// `npm start` as a newcomer meets it: no agent installed, no account.
import { existsSync } from 'node:fs';
import { readdir, readFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { execa } from 'execa';
import { afterAll, afterEach, beforeAll, describe, expect, it, vi } from 'vitest';
import { npmCommand } from '../../scripts/lib/npm.mjs';
import { ROOT } from '../../scripts/lib/process.mjs';
import { findCodeServer } from '../../scripts/tools/code-server.mjs';
import { driveWorkbench, openPage } from '../support/editor/workbench.mjs';
import { createSandbox } from '../support/sandbox.mjs';

let sandbox, demo, browser, chat, printed;

async function startDemo() {
  const [program, ...args] = npmCommand();
  const folders = sandbox.env.PATH.split(delimiter).filter((folder) => !folder.includes(join('test', 'clis')));
  const env = {
    HOME: sandbox.home,
    TMPDIR: sandbox.env.TMPDIR,
    LANG: sandbox.env.LANG,
    PATH: folders.join(delimiter),
    HITCH_CODE_SERVER: (await findCodeServer()).at(-1), // the temporary home has no cache
  };
  // In a process group of its own, as in a terminal.
  const child = execa(program, [...args, 'start'], {
    cwd: ROOT,
    env,
    extendEnv: false,
    detached: true,
    all: true,
    reject: false,
  });
  let output = '';
  child.all.on('data', (chunk) => (output += chunk));
  let running = true;
  const ended = child.then(() => (running = false));
  return {
    pid: child.pid,
    output: () => output,
    running: () => running,
    async pressCtrlC() {
      if (running) process.kill(-child.pid, 'SIGINT');
      await ended;
    },
  };
}

async function processes() {
  const { stdout } = await execa('ps', ['-A', '-o', 'pid=,ppid=,stat=,args='], { lines: true });
  return stdout
    .map((line) => /(\d+)\s+(\d+)\s+(\S+)\s+(.*)/.exec(line))
    .filter((match) => match && !match[3].startsWith('Z'))
    .map(([, pid, parent, , command]) => ({ pid: Number(pid), parent: Number(parent), command }));
}

const descendants = (all, pid) =>
  all.filter(({ parent }) => parent === pid).flatMap((child) => [child, ...descendants(all, child.pid)]);

const sampleTestsPass = async () =>
  !(await execa(process.execPath, ['--test'], { cwd: printed.Sample, reject: false })).failed;
const cart = (folder) => readFile(join(folder, 'cart.js'), 'utf8');
const answer = (text) => chat.getByRole('log', { name: 'Conversation' }).getByText(text).last().waitFor();
const press = (name) => chat.getByRole('button', { name, exact: true }).click();

async function send(text) {
  await chat.getByRole('button', { name: 'Stop', exact: true }).waitFor({ state: 'hidden' });
  const message = chat.getByRole('textbox', { name: 'Message' });
  await message.fill(text);
  await message.press('Enter');
}

beforeAll(async () => {
  sandbox = await createSandbox();
  demo = await startDemo();
  await vi.waitUntil(() => demo.output().includes('Ctrl+C') || !demo.running(), { timeout: 180_000 });
  expect(demo.output()).toContain('Password:');
  const lines = demo.output().matchAll(/^ +(Open|Password|Sample): +(.+)$/gm);
  printed = Object.fromEntries([...lines].map(([, name, value]) => [name, value]));
  browser = await openPage();
});

afterEach(async ({ task }) => {
  if (task.result?.state !== 'fail') return;
  await browser.page.screenshot({ path: join(ROOT, 'test/results', `demo - ${task.name}.png`) });
  console.log(`The chat shows:\n${await chat?.locator('body').innerText()}`);
});

afterAll(async () => {
  await browser?.close();
  await demo?.pressCtrlC();
  await sandbox?.dispose();
});

// One visit, in order: each test goes on from the one before.
describe('npm start', () => {
  it("asks for the password, then shows the sample's README", async () => {
    const { page } = browser;
    expect(new URL(printed.Open).hostname).toBe('127.0.0.1');
    await page.goto(printed.Open);
    await page.locator('input[type=password]').fill(printed.Password);
    await page.keyboard.press('Enter');
    const workbench = driveWorkbench(page);
    await workbench.ready();
    const readme = await workbench.webview('h1#try-hitch');
    expect(await readme.locator('body').innerText()).toContain('Hitch: Open Chat');
    expect(await sampleTestsPass()).toBe(false);

    await workbench.runCommand('Hitch: Open Chat');
    chat = await workbench.webview('[aria-label="Message"]');
    await chat.getByRole('button', { name: 'Profile: Demo (scripted model)' }).waitFor();
  });

  it('says so when its edit is rejected', async () => {
    await send('Hello');
    await answer('whatever you type');
    await press('Reject');
    await answer('The edit was not made');
    expect(await cart(printed.Sample)).toBe(await cart(join(ROOT, 'demo/sample')));
  });

  it('fixes the bug in the copy when the edit and the command are allowed', async () => {
    await send('Fix the failing test');
    await press('Allow');
    await answer('Now the tests.');
    await press('Allow');
    await answer('All 3 tests pass.');
    expect(await sampleTestsPass()).toBe(true);
    expect(await cart(printed.Sample)).not.toBe(await cart(join(ROOT, 'demo/sample')));
  });

  it('does not fix the bug twice', async () => {
    const before = await cart(printed.Sample);
    await send('Again');
    await answer('The bug is already fixed');
    await press('Reject');
    await answer('I have no test result');
    expect(await cart(printed.Sample)).toBe(before);
  });

  it("leaves nothing of opencode's in the user's home", async () => {
    const files = await readdir(sandbox.home, { recursive: true });
    expect(files.filter((file) => file.includes('opencode'))).toEqual([]);
  });

  it('ends everything that it started on Ctrl+C', async () => {
    const started = descendants(await processes(), demo.pid);
    expect(started.some(({ command }) => /opencode.* serve/.test(command))).toBe(true);
    await demo.pressCtrlC();
    const survivors = async () => (await processes()).filter(({ pid }) => started.some((each) => each.pid === pid));
    await expect.poll(survivors, { timeout: 20_000 }).toEqual([]);
    expect(existsSync(printed.Sample)).toBe(false);
  });
});
