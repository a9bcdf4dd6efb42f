// The programs here are shell scripts that stand for an install, so the file is for POSIX systems.
import { execFileSync } from 'node:child_process';
import { mkdir, mkdtemp, readdir, readFile, realpath, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import path from 'node:path';
import { afterEach, beforeEach, describe, expect, it, vi } from 'vitest';
import { connect, harnessById, installedCopy, isInstalled, signInCommand } from '../../src/harnesses';
import { findProgram } from '../../src/runtime/discovery';
import { childEnv } from '../../src/runtime/environment';
import { launcherOf } from '../../src/runtime/launcher';
import { eventually, survivors } from '../support/processes.mjs';

const ignore = () => undefined;
const log = { trace: ignore, debug: ignore, info: ignore, warn: ignore, error: ignore };
const posix = process.platform !== 'win32';
let home, env, host;

beforeEach(async () => {
  home = await realpath(await mkdtemp(path.join(tmpdir(), 'hitch-')));
  env = { HOME: home, PATH: path.join(home, 'on-path') };
  host = { homes: path.join(home, 'homes'), env, log };
});
afterEach(() => {
  vi.useRealTimers();
  return rm(home, { recursive: true });
});

async function install(name, script = '', interpreter = '/bin/sh') {
  const file = path.join(home, name);
  await mkdir(path.dirname(file), { recursive: true });
  await writeFile(file, `#!${interpreter}\n${script}\n`, { mode: 0o755 });
  return file;
}

const find = (program) => findProgram(program, { env, cwd: home, log });
const pidIn = (name) =>
  eventually(async () => Number(await readFile(path.join(home, name), 'utf8').catch(() => '')), `a pid in ${name}`);

it("keeps the extension host's own variables from a child", () => {
  const given = { ELECTRON_RUN_AS_NODE: '1', VSCODE_IPC_HOOK: 'x', VSCODE_GIT_IPC_HANDLE: 'git', A: 'host', B: 'host' };
  expect(childEnv(given, { B: 'profile' })).toEqual({ VSCODE_GIT_IPC_HANDLE: 'git', A: 'host', B: 'profile' });
});

it("reads the package behind npm's codex.cmd, in a path with spaces", async () => {
  const script = ['node_modules', '@openai', 'codex', 'bin', 'codex.js'].join(path.sep);
  const shim = await install('App Data/npm/codex.cmd');
  await writeFile(shim, `@ECHO off\r\nendLocal & goto #_undefined_# 2>NUL || "%_prog%"  "%dp0%\\${script}" %*\r\n`);
  const manifest = { version: '1.2.3', bin: { codex: 'bin/codex.js' }, engines: { node: '>=16' } };
  await writeFile(await install('App Data/npm/node_modules/@openai/codex/package.json'), JSON.stringify(manifest));
  expect(await launcherOf(shim)).toEqual({ version: '1.2.3', node: '>=16' });
});

describe.runIf(posix)('finding a program', () => {
  it('takes the PATH first, then the login shell, then the usual folders', async () => {
    env.SHELL = await install(
      'shell',
      'echo run >> "$HOME/runs"; printf Welcome; PATH="$HOME/by-shell" /bin/sh -c "$4"',
    );
    for (const folder of ['.local/bin', 'by-shell', 'on-path']) {
      const file = await install(`${folder}/hitch-tool`);
      expect(await find('hitch-tool')).toMatchObject({ found: true, file });
    }
    expect(await readFile(path.join(home, 'runs'), 'utf8')).toBe('run\n');
  });

  it('gives up on a login shell that hangs, and ends it', async () => {
    env.SHELL = await install('shell', 'echo $$ > "$HOME/pid"; exec /bin/sleep 50');
    const file = await install('.hitch-tool/bin/hitch-tool');
    expect(await find('hitch-tool')).toMatchObject({ file });
    expect(survivors([await pidIn('pid')])).toEqual([]);
  });

  it('runs a CLI from nvm with the Node beside it', async () => {
    await install('on-path/node', 'echo old node');
    await install('.nvm/versions/node/v9.0.0/bin/hitch-tool');
    const file = await install('.nvm/versions/node/v22.1.0/bin/hitch-tool', "console.log('ran')", '/usr/bin/env node');
    await symlink(process.execPath, path.join(path.dirname(file), 'node'));
    for (const program of ['hitch-tool', '~/.nvm/versions/node/v22.1.0/bin/hitch-tool']) {
      const found = await find(program);
      expect(String(execFileSync(found.file, { env: found.env }))).toBe('ran\n');
    }
  });

  it('takes nothing from a relative PATH entry', async () => {
    env.PATH = `.::${path.relative(process.cwd(), home)}`;
    await install('hitch-tool');
    expect(await find('hitch-tool')).toMatchObject({ found: false });
  });

  it('notices a new install without running it', async () => {
    const harness = { program: { name: 'hitch-tool' } };
    expect(await isInstalled(harness, host)).toBe(false);
    await install('.local/bin/hitch-tool', 'echo > "$HOME/ran"');
    expect(await isInstalled(harness, host)).toBe(true);
    await expect(stat(path.join(home, 'ran'))).rejects.toThrow();
    expect(await isInstalled(harnessById('acp'), host)).toBe(false);
  });
});

describe.runIf(posix)('choosing among copies', () => {
  const harness = { id: 'tool', name: 'Tool', program: { name: 'hitch-tool', minVersion: '2.0.0' } };
  const copy = (folder, version) =>
    install(`${folder}/hitch-tool`, `echo ${version} >> ${home}/asked; echo ${version}`);
  const chosen = () => installedCopy(harness, host).catch((error) => error.failure);
  const asked = async () => (await readFile(path.join(home, 'asked'), 'utf8')).trim().split('\n').sort();

  it('takes the newest wherever it is, and asks each file once until it changes', async () => {
    env.SHELL = await install('shell', 'PATH="$HOME/by-shell" /bin/sh -c "$4"');
    await copy('on-path', '2.9.0');
    await copy('by-shell', '1.0.0');
    const newest = await copy('.hitch-tool-code/bin', '2.10.0');
    await mkdir(path.join(home, 'bin'));
    await symlink(newest, path.join(home, 'bin/hitch-tool'));
    expect(await chosen()).toMatchObject({ command: [newest], version: '2.10.0' });
    await chosen();
    expect(await asked()).toEqual(['1.0.0', '2.10.0', '2.9.0']);

    const updated = await copy('on-path', '3.0.100');
    expect(await chosen()).toMatchObject({ command: [updated], version: '3.0.100' });
    expect(await asked()).toHaveLength(4);
  });

  it('names the newest if all are too old, and passes over one that is broken', async () => {
    await copy('on-path', '1.2.0');
    await install('.local/bin/hitch-tool', 'exit 1');
    const newest = await copy('.hitch-tool/bin', '1.10.0');
    const message = `Tool 1.10.0 at ${newest} is too old; Hitch needs 2.0.0 or later.`;
    expect(await chosen()).toMatchObject({ kind: 'too-old', message });
  });

  it("takes a profile's path as it is, whatever is newer", async () => {
    await install('on-path/claude', 'echo 99.0.0');
    const mine = await install('mine/claude', 'echo 98.0.0');
    const profile = { name: 'mine', harness: 'claude-code', mode: 'edit', env: {} };
    expect((await signInCommand(host, { ...profile, command: ['~/mine/claude'] })).command[0]).toBe(mine);
    expect((await signInCommand(host, profile)).command[0]).toBe(path.join(home, 'on-path/claude'));
  });

  it("keeps --version out of the user's home, unless a shim needs that to find the program", async () => {
    env.XDG_DATA_HOME = path.join(home, 'data');
    await install('on-path/hitch-tool', '/bin/mkdir "$HOME/.tool" "${XDG_DATA_HOME:-$HOME/data}"; echo 2.0.0');
    expect(await chosen()).toMatchObject({ version: '2.0.0' });
    expect(await readdir(home)).toEqual(['on-path']);

    await install('managed/tool', 'echo 2.1.0');
    await install('on-path/hitch-tool', 'exec "$HOME/managed/tool"');
    expect(await chosen()).toMatchObject({ version: '2.1.0' });
  });

  it("reads a Node launcher's version from its package, and finds it a Node that is recent enough", async () => {
    const script = await install('package/dist/cli.js', '', '/usr/bin/env node');
    const manifest = { version: '2.5.0', bin: { 'hitch-tool': 'dist/cli.js' }, engines: { node: '>=990.19' } };
    await writeFile(path.join(home, 'package/package.json'), JSON.stringify(manifest));
    await install('on-path/node', 'echo v990.18.0');
    await symlink(script, path.join(home, 'on-path/hitch-tool'));
    expect(await chosen()).toMatchObject({ kind: 'too-old', message: expect.stringContaining('needs Node >=990.19') });

    await install('.nvm/versions/node/v990.19.0/bin/node', 'echo v990.19.0');
    const { command, env: own, version } = await chosen();
    expect([version, String(execFileSync(command[0], { env: own }))]).toEqual(['2.5.0', 'v990.19.0\n']);
  });
});

describe.runIf(posix)('connecting', () => {
  function failure(profile, options) {
    const launch = { folders: [home], signal: new AbortController().signal, emit: ignore, ...options };
    const whole = { name: 'mine', harness: 'claude-code', mode: 'edit', env: {}, ...profile };
    return connect(host, { ...launch, profile: whole }).catch((error) => error.failure);
  }

  it('lists where it looked for a missing program', async () => {
    const { kind, message } = await failure({ command: ['hitch-tool'] });
    expect(kind).toBe('not-installed');
    for (const place of ['"mine"', env.PATH, path.join(home, '.local/bin'), '/opt/homebrew/bin'])
      expect(message).toContain(place);
  });

  it('needs a command for an ACP agent, and a folder that exists', async () => {
    expect(await failure({ harness: 'acp' })).toMatchObject({
      kind: 'bad-profile',
      message: expect.stringContaining('"command"'),
    });
    expect(await failure({}, { folders: [path.join(home, 'gone')] })).toMatchObject({
      fixes: [{ action: 'open-folder' }],
    });
  });

  it('refuses an old version, and notices an update behind a wrapper', async () => {
    const file = await install('on-path/claude', `[ "$1" = --version ] || exit 9; /bin/cat ${home}/version`);
    await writeFile(path.join(home, 'version'), '1.0.3');
    const old = await failure({ command: [file] });
    expect(old).toMatchObject({ kind: 'too-old', message: expect.stringContaining(`1.0.3 at ${file}`) });
    expect(old.fixes[0]).toEqual({ action: 'update', harness: 'claude-code' });

    await writeFile(path.join(home, 'version'), '99.0.0');
    expect((await failure({ command: [file] })).message).toContain('exit code 9');
    expect((await stat(path.join(host.homes, 'claude-code', 'default'))).mode & 0o777).toBe(0o700);
  });

  const SILENT = '[ "$1" = --version ] && exit; echo $$ > "$HOME/pid"; exec /bin/sleep 50';

  it('ends a program that never gets ready', async () => {
    await install('on-path/claude', SILENT);
    vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'], shouldAdvanceTime: true });
    const failing = failure({ command: ['~/on-path/claude'] });
    const pid = await pidIn('pid');
    vi.advanceTimersByTime(60_000);
    expect(await failing).toMatchObject({ kind: 'timeout' });
    expect(survivors([pid])).toEqual([]);
  });

  it('ends a program whose start is cancelled', async () => {
    await install('on-path/claude', SILENT);
    const cancel = new AbortController();
    const failing = failure({ command: ['~/on-path/claude'] }, { signal: cancel.signal });
    const pid = await pidIn('pid');
    cancel.abort();
    expect((await failing).message).toContain('cancelled');
    expect(survivors([pid])).toEqual([]);
  });
});
