// The real programs behind the environments that the tests run agents in.
import { onPath, SetupError } from '../lib/process.mjs';
import { installDebianPackage } from './sources.mjs';

const PACKAGES = { podman: 'podman', runc: 'runc', sshd: 'openssh-server', ssh: 'openssh-client', sudo: 'sudo' };
const CAN_RUN = process.platform === 'linux' && process.getuid() === 0;

export const ENGINES_NOTE = CAN_RUN
  ? ''
  : '\nThe tests of containers, ssh and sudo are SKIPPED: they need Linux and root.';

export async function installEngines() {
  if (!CAN_RUN) return;
  for (const [program, name] of Object.entries(PACKAGES)) {
    if (onPath(program, ['/usr/sbin'])) continue;
    await installDebianPackage(name).catch((error) => {
      throw new SetupError(`The tests need "${program}". Install ${name}: ${error.message}.`);
    });
  }
}
