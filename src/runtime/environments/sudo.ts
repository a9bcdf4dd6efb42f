// Another account of this machine.
import type { FarEnvironment } from '../../core/environment';
import { environmentFailure, requireEngine, type Engine, type EngineOptions } from './engine';

export async function sudo({ user }: FarEnvironment & { kind: 'user' }, options: EngineOptions): Promise<Engine> {
  if (process.platform === 'win32') {
    throw environmentFailure(
      'environment',
      'The environment "user" needs sudo as Linux and macOS have it. Use WSL, or a container.',
    );
  }
  const as = [await requireEngine('sudo', options), '-n', '-H', '-u', user, '--'] as const;
  return {
    shell: [...as, '/bin/sh'],
    terminal: (command) => [...as, ...command],
    advice: (output) =>
      /unknown user/i.test(output)
        ? 'Create that account, or correct "environment.user".'
        : `Hitch cannot type a password. Allow this without one in sudoers: <you> ALL=(${user}) NOPASSWD: ALL`,
  };
}
