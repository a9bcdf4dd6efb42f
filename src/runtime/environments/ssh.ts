// Another machine, through the user's own ssh, config and agent. Nothing here touches the checking of host keys.
import type { FarEnvironment } from '../../core/environment';
import { expandHome } from '../environment';
import { requireEngine, shellWord, type Engine, type EngineOptions } from './engine';

/** Nobody could answer a prompt, and a connection that has died must be noticed. */
const OPTIONS = ['BatchMode=yes', 'ConnectTimeout=8', 'ServerAliveInterval=10', 'ServerAliveCountMax=3'];

export async function ssh(environment: FarEnvironment & { kind: 'ssh' }, options: EngineOptions): Promise<Engine> {
  const { host, port, user, keyPath } = environment;
  const program = await requireEngine('ssh', options);
  const target = [
    ...['-o', 'RemoteCommand=none'],
    ...(port ? ['-p', String(port)] : []),
    ...(user ? ['-l', user] : []),
    ...(keyPath ? ['-i', expandHome(keyPath, options.env)] : []),
    '--',
    host,
  ];
  return {
    shell: [program, '-T', ...OPTIONS.flatMap((option) => ['-o', option]), ...target, 'sh'],
    terminal: (command) => [program, '-t', ...target, command.map(shellWord).join(' ')],
    advice(output) {
      if (/host key verification failed/i.test(output))
        return 'Connect once in a terminal, and check its host key there.';
      if (/permission denied/i.test(output))
        return 'Hitch cannot type a password: add your key to ssh-agent, or set "keyPath".';
      return 'Check that ssh reaches it from a terminal without asking anything.';
    },
  };
}
