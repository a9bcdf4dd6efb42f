// Real agent CLIs run in the tests. In a network namespace with only loopback, they can reach nothing but the
// scripted model.
import { networkInterfaces } from 'node:os';
import { installDebianPackage } from '../tools/sources.mjs';
import { onPath, outputOf } from './process.mjs';

const findIp = () => onPath('ip', ['/usr/sbin', '/sbin']);

/** A new namespace has its loopback switched off, and only `ip` can switch it on. */
const wrapper = (flags, ip) => ['unshare', ...flags, 'sh', '-c', '"$0" link set lo up && exec "$@"', ip];

async function probe() {
  if (process.platform !== 'linux') return { reason: 'only Linux has network namespaces' };
  if (!findIp()) await installDebianPackage('iproute2').catch(() => {});
  const ip = findIp();
  if (!ip || !onPath('unshare')) return { reason: 'it takes "unshare" (util-linux) and "ip" (iproute2)' };
  const prefix = [['--net'], ['--map-root-user', '--net']]
    .map((flags) => wrapper(flags, ip))
    .find((candidate) => outputOf([...candidate, 'true']) !== undefined);
  return prefix ? { prefix } : { reason: 'this system lets only root make a namespace' };
}

const isOffline = () =>
  Object.values(networkInterfaces())
    .flat()
    .every(({ internal }) => internal);

/** Resolves to the words to put before a command, and a sentence that says how well they isolate it. */
export async function offlineWrapper() {
  const { prefix, reason } = await probe();
  if (prefix) return { prefix, note: 'Tests run in a network namespace with only loopback.' };
  if (isOffline()) return { prefix: [], note: 'Tests run without a namespace; this machine has only loopback.' };
  return { prefix: [], note: `Tests are NOT cut off from the network: ${reason}.` };
}
