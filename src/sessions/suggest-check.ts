// The commands that a project's own files suggest for checking it, the likeliest first. Only reads.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { readIfThere } from '../changes/disk';

export interface Suggestion {
  command: string;
  /** The file that suggests it. */
  source: string;
}

const SCRIPTS = ['test', 'check', 'verify', 'typecheck', 'lint', 'build'];
const LOCK_FILES = { 'pnpm-lock.yaml': 'pnpm', 'yarn.lock': 'yarn', 'bun.lock': 'bun', 'bun.lockb': 'bun' };
const manifestSchema = z.object({
  scripts: z.record(z.string(), z.unknown()).default({}),
  packageManager: z.string().optional().catch(undefined),
});

function packageScripts(folder: string): string[] {
  try {
    const text = readIfThere(join(folder, 'package.json')).replace(/^\ufeff/, '');
    const { scripts, packageManager = '' } = manifestSchema.parse(JSON.parse(text));
    const byLock = Object.entries(LOCK_FILES).find(([name]) => existsSync(join(folder, name)))?.[1];
    const manager = /^(npm|pnpm|yarn|bun)@/.exec(packageManager)?.[1] ?? byLock ?? 'npm';
    // What `npm init` writes always fails, and `bun test` is not the script.
    return SCRIPTS.filter(
      (name) => typeof scripts[name] === 'string' && !scripts[name].includes('no test specified'),
    ).map((name) => (name === 'test' && manager !== 'bun' ? `${manager} test` : `${manager} run ${name}`));
  } catch {
    return [];
  }
}

function pytestSource(folder: string): string | undefined {
  const configs = ['pyproject.toml', 'setup.cfg', 'tox.ini', 'requirements.txt', 'requirements-dev.txt'];
  const hasTests = (name: string) => {
    try {
      return readdirSync(join(folder, name)).some((file) => /^test_.*\.py$|_test\.py$/.test(file));
    } catch {
      return false;
    }
  };
  return (
    ['pytest.ini', 'conftest.py'].find((name) => existsSync(join(folder, name))) ??
    configs.find((name) => readIfThere(join(folder, name)).includes('pytest')) ??
    (['tests', 'test', '.'].some(hasTests) ? 'Python tests' : undefined)
  );
}

export function suggestChecks(folder: string): Suggestion[] {
  const has = (name: string) => existsSync(join(folder, name));
  const from = (source: string | undefined, ...commands: string[]) =>
    source ? commands.map((command) => ({ command, source })) : [];
  const makefile = ['GNUmakefile', 'makefile', 'Makefile'].find(has);
  const rules = makefile ? readIfThere(join(folder, makefile)) : '';
  const targets = ['test', 'check'].filter((name) => new RegExp(`^${name}\\s*:(?!=)`, 'm').test(rules));
  return [
    ...from('package.json', ...packageScripts(folder)),
    ...from(['Cargo.toml'].find(has), 'cargo test'),
    ...from(['go.mod'].find(has), 'go test ./...'),
    ...from(
      pytestSource(folder),
      has('uv.lock') ? 'uv run pytest' : has('poetry.lock') ? 'poetry run pytest' : 'pytest',
    ),
    ...from(makefile, ...(targets.length > 0 ? targets.map((name) => `make ${name}`) : ['make'])),
  ];
}
