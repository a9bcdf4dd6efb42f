// The shell around a vendor's command, here with pipes in place of a terminal.
import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it, onTestFinished } from 'vitest';
import { shellLine, watched } from '../../src/runtime/watched';

const env = { PATH: '/usr/bin:/bin' };

async function watch(command) {
  const folder = mkdtempSync(join(tmpdir(), 'hitch-'));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const result = join(folder, 'exit code');
  const [program, ...args] = watched(command, 'Heading %s $HOME', result, env);
  const shell = execa(program, args, { env, extendEnv: false, detached: true });
  await expect.poll(() => readFileSync(result, 'utf8'), { timeout: 10_000 }).toMatch(/\n$/);
  expect(shell.nodeChildProcess.exitCode).toBe(null);
  shell.stdin.end('\n');
  return { output: (await shell).stdout, code: Number(readFileSync(result, 'utf8')) };
}

describe.runIf(process.platform !== 'win32')('a command for the user to watch', () => {
  it('gets its arguments unread by the shell, and stays until Enter', async () => {
    const { output, code } = await watch(['echo', '$(false) "a  b"; exit']);
    expect(output).toMatch(/^Heading %s \$HOME\n\n\$\(false\) "a {2}b"; exit\n\nDone\. Press Enter/);
    expect(code).toBe(0);
  });

  it('fails when the download at the start of a pipe does', async () => {
    const { command } = await shellLine('sh -c "exit 6" | sh', { env, cwd: '/' });
    expect(await watch(command)).toMatchObject({ code: 6, output: expect.stringContaining('Failed with exit code 6') });
  });

  it('outlasts Ctrl+C', async () => {
    // The shell leads a process group of its own, as it does in a terminal.
    const { code } = await watch(['sh', '-c', 'kill -INT 0; sleep 50']);
    expect(code).toBe(130);
  });
});
