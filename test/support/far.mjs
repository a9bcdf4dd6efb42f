// Real Podman, a real sshd on loopback and real sudo, with a throw-away account. The machine's own configuration and
// accounts stay as they are: the account exists only in mount namespaces, where /etc/passwd is another file.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { eventually, family } from './processes.mjs';
import { cleanEnv, pinnedCommand } from './sandbox.mjs';

/** `npm test` says so where this is false. */
export const CAN_GO_FAR = process.platform === 'linux' && process.getuid() === 0;
export const ACCOUNT = { name: 'hitch-test', id: 64_123 };
export const IMAGE = 'localhost/hitch-test';

const CLIS = dirname(dirname(pinnedCommand('claude-code')[0]));
const SYSTEM = '/usr/bin:/bin:/usr/sbin:/sbin';

function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  return once(server, 'listening').then(() => {
    const { port } = server.address();
    return new Promise((resolve) => server.close(() => resolve(port)));
  });
}

/** @param hostPids containers share the machine's process ids, so that a test can look for their processes */
export async function openFar({ hostPids = false } = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'hitch-far-')));
  const at = (name) => join(root, name);
  const write = (name, lines, mode = 0o644) => fs.writeFileSync(at(name), `${lines.join('\n')}\n`, { mode });
  fs.chmodSync(root, 0o755);
  for (const folder of ['bin', 'home', 'tools/node_modules', 'tools/bin', 'image'])
    fs.mkdirSync(at(folder), { recursive: true });
  fs.chownSync(at('home'), ACCOUNT.id, ACCOUNT.id);
  write('tools/bin/node', []);
  fs.copyFileSync(new URL('load-agent.mjs', import.meta.url), at('tools/load-agent.mjs'));

  // The other side gets an environment built from nothing too, and no key: that must come over the link.
  const unset = { HOME: undefined, HITCH_TEST_KEY: undefined, NODE_COMPILE_CACHE: undefined };
  const PATH = `${at('tools/node_modules/.bin')}:${at('tools/bin')}:${SYSTEM}`;
  const variables = Object.entries({ ...cleanEnv(''), ...unset, PATH }).flatMap(([name, value]) =>
    value ? `${name}=${value}` : [],
  );
  const mounts = [
    [CLIS, at('tools/node_modules')],
    [process.execPath, at('tools/bin/node')],
  ];
  const env = {
    PATH: `${at('bin')}:${cleanEnv('').PATH}`,
    CONTAINERS_CONF: at('containers.conf'),
    CONTAINERS_STORAGE_CONF: at('storage.conf'),
    HITCH_FAR_PROGRAM: at('far.cjs'),
  };
  const run = (program, args, input) =>
    execFileSync(program, args, { env: { ...env, HOME: root }, input, encoding: 'utf8', stdio: 'pipe' }).trim();
  const podman = (...args) => run('podman', args);

  const entry = fileURLToPath(new URL('../../src/sessions/far.ts', import.meta.url));
  await build({
    entryPoints: [entry],
    outfile: env.HITCH_FAR_PROGRAM,
    bundle: true,
    platform: 'node',
    logLevel: 'error',
  });

  const { name, id } = ACCOUNT;
  write('passwd', [
    'root:*:0:0::/:/bin/sh',
    'sshd:*:64124:65534::/:/bin/false',
    `${name}:*:${id}:${id}::${at('home')}:/bin/sh`,
  ]);
  write('variables', variables);
  const defaults = `env_reset, !fqdn, !pam_acct_mgmt, !pam_session, !pam_setcred, !syslog, umask=0777, env_file=${at('variables')}`;
  write('sudoers', [`Defaults ${defaults}, secure_path="${PATH}"`, `root ALL=(${name}) NOPASSWD: ALL`], 0o440);
  const binds = [...mounts, [at('passwd'), '/etc/passwd'], [at('sudoers'), '/etc/sudoers']];
  const mounting = [
    ...binds.map(([from, to]) => `mount --bind "${from}" "${to}"`),
    'mount -t tmpfs -o mode=755 none /run',
    'mkdir -m 755 /run/sshd',
  ];
  write(
    'bin/inside',
    ['#!/bin/sh', `exec unshare --mount sh -c '${mounting.join(' && ')} && exec "$@"' sh "$@"`],
    0o755,
  );
  write('bin/sudo', ['#!/bin/sh', 'exec inside /usr/bin/sudo "$@"'], 0o755);

  // ssh finds its config through /etc/passwd, and not through HOME.
  const port = await freePort();
  for (const key of ['host-key', 'key']) run('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', at(key)]);
  write('known', [`known ${fs.readFileSync(at('host-key.pub'), 'utf8')}`]);
  const client = [
    'HostName 127.0.0.1',
    `Port ${port}`,
    `User ${name}`,
    `IdentityFile ${at('key')}`,
    'IdentitiesOnly yes',
  ];
  const hosts = [`UserKnownHostsFile ${at('known')}`, 'GlobalKnownHostsFile /dev/null', 'IdentityAgent none'];
  write('ssh-config', ['Host box box2', 'HostKeyAlias known', 'Host *', ...client, ...hosts]);
  write('bin/ssh', ['#!/bin/sh', `exec /usr/bin/ssh -F "${at('ssh-config')}" "$@"`], 0o755);
  const keys = [
    `HostKey ${at('host-key')}`,
    `AuthorizedKeysFile ${at('key.pub')}`,
    'StrictModes no',
    'PasswordAuthentication no',
  ];
  write('sshd-config', [
    `ListenAddress 127.0.0.1:${port}`,
    ...keys,
    'PidFile none',
    'UsePAM no',
    `SetEnv ${variables.join(' ')}`,
  ]);
  const sshd = spawn(at('bin/inside'), ['/usr/sbin/sshd', '-D', '-e', '-f', at('sshd-config')], { env });
  let sshdSaid = '';
  sshd.stderr.on('data', (text) => (sshdSaid += text));
  await eventually(() => sshdSaid.includes('Server listening') || sshd.exitCode !== null, 'sshd');
  if (sshd.exitCode !== null) throw new Error(`sshd did not start: ${sshdSaid}`);

  // The image is a skeleton that gets the machine's programs as volumes: this storage driver copies all of an image.
  const shared = ['/usr', '/etc/alternatives', at('tools')].map((folder) => [folder, folder]);
  const volumes = [...shared, ...mounts].map(([from, to]) => `${from}:${to}:ro`);
  write('containers.conf', [
    '[containers]',
    'default_ulimits = ["nofile=4096:4096", "nproc=4096:4096"]',
    `volumes = ${JSON.stringify(volumes)}`,
    ...(hostPids ? ['pidns = "host"'] : []),
    '[engine]',
    ...['runtime = "runc"', 'cgroup_manager = "cgroupfs"', 'events_logger = "none"', 'lock_type = "file"'],
    `tmp_dir = "${at('podman-tmp')}"`,
    '[network]',
    `network_config_dir = "${at('networks')}"`,
  ]);
  write('storage.conf', ['[storage]', 'driver = "vfs"', `graphroot = "${at('graph')}"`, `runroot = "${at('run')}"`]);
  for (const link of ['bin', 'sbin', 'lib', 'lib64']) fs.symlinkSync(`usr/${link}`, at(`image/${link}`));
  fs.mkdirSync(at('image/tmp'));
  run('tar', ['-C', at('image'), '-cf', at('image.tar'), '.']);
  const addImage = (tag, given) =>
    podman('import', ...given.flatMap((each) => ['--change', `ENV ${each}`]), at('image.tar'), tag);
  addImage(IMAGE, variables);

  return {
    root,
    /** To add to a window's environment. */
    env,
    /** The account's. */
    home: at('home'),
    /** The load agent, as the other side reaches it. */
    agent: ['node', at('tools/load-agent.mjs')],
    places: {
      container: { kind: 'container', engine: 'podman', image: IMAGE, network: 'host' },
      ssh: { kind: 'ssh', host: 'box' },
      user: { kind: 'user', user: name },
    },
    podman,
    addImage,
    /** The states of the containers that Hitch has started. */
    containers: () => JSON.parse(podman('ps', '-a', '--filter=label=hitch', '--format=json')).map(({ State }) => State),
    logins: () => sshdSaid.split('Accepted publickey').length - 1,
    /** Ends the server's side of each open connection, and nothing that runs below it. */
    dropConnections() {
      for (const pid of family(sshd.pid).slice(1))
        if (fs.readFileSync(`/proc/${pid}/comm`, 'utf8').startsWith('sshd')) process.kill(pid, 'SIGKILL');
    },
    async close() {
      sshd.kill();
      await once(sshd, 'exit');
      podman('rm', '--all', '--force', '--time=0');
      fs.rmSync(root, { recursive: true, force: true, maxRetries: 5 });
    },
  };
}

/** Lets the account work in a test's folders. The files that the test makes later need `process.umask(0)`. */
export function share(...folders) {
  execFileSync('chmod', ['-R', 'a+rwX', ...folders]);
}
