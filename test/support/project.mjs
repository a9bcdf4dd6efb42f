// A throw-away folder with Hitch's change tracking on it, and real git. Tests play the agent by writing files.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, sep } from 'node:path';
import { onTestFinished } from 'vitest';
import { Git } from '../../src/changes/git';
import { Folders } from '../../src/changes/folders';
import { SessionChanges } from '../../src/changes/session-changes';
import { DEFAULT_LIMITS } from '../../src/changes/state';

/** Every entry below `root`: bytes (as Latin-1) and permissions, link targets, and empty folders. */
export function readTree(root, { git = false } = {}) {
  const tree = {};
  const visit = (folder) => {
    for (const name of fs.readdirSync(folder).sort()) {
      const path = join(folder, name);
      const key = relative(root, path).split(sep).join('/');
      const stats = fs.lstatSync(path);
      const mode = (stats.mode & 0o7777).toString(8);
      if (name === '.git' && !git) continue;
      if (stats.isSymbolicLink()) tree[key] = `-> ${fs.readlinkSync(path)}`;
      else if (stats.isFile()) tree[key] = `${mode} ${fs.readFileSync(path, 'latin1')}`;
      else {
        tree[`${key}/`] = mode;
        visit(path);
      }
    }
  };
  visit(root);
  return tree;
}

const temporaryFolder = () => fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'hitch-')));

/** @param base that of a project which another process has made */
export function createProject(files = {}, limits = {}, base = temporaryFolder()) {
  const dispose = () => fs.rmSync(base, { recursive: true, force: true });
  onTestFinished(dispose);
  const root = join(base, 'project');
  const storage = join(base, 'storage');
  const env = { PATH: process.env.PATH, HOME: join(base, 'home'), GIT_CONFIG_NOSYSTEM: '1' };
  for (const folder of [root, env.HOME]) fs.mkdirSync(folder, { recursive: true });
  let turns = 0;

  const project = {
    base,
    root,
    storage,
    env,
    dispose,
    limits: { ...DEFAULT_LIMITS, ...limits },
    /** Unsaved editor text, by absolute path. */
    unsaved: new Map(),
    notices: [],
    path: (name) => join(root, name),
    name: (path) => relative(root, path).split(sep).join('/'),
    read: (name) => fs.readFileSync(project.path(name), 'latin1'),
    exists: (name) => fs.existsSync(project.path(name)),
    remove: (name) => fs.rmSync(project.path(name), { recursive: true }),
    tree: (options) => readTree(root, options),
    /** Strings are written as Latin-1, so that `\xe9` is that byte. */
    write(name, content) {
      fs.mkdirSync(dirname(project.path(name)), { recursive: true });
      fs.writeFileSync(project.path(name), content, 'latin1');
    },
    /** A rename by the user, as the editor reports it. Resolves to the pending files that could not follow. */
    async move(fromName, toName) {
      const [from, to] = [project.path(fromName), project.path(toName)];
      await project.folders.checkpoint();
      const moved = project.folders.userMoves(from, to, [from, to]);
      fs.mkdirSync(dirname(to), { recursive: true });
      fs.renameSync(from, to);
      return moved();
    },
    git: (...args) =>
      execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
        cwd: root,
        env,
        encoding: 'utf8',
        stdio: 'pipe',
      }),
    commit(folder = '.') {
      project.git('-C', folder, 'init', '-q', '-b', 'main');
      project.git('-C', folder, 'add', '-A');
      project.git('-C', folder, 'commit', '-qm', 'commit');
    },
    /** Forgets all that is in memory, as a new window would. */
    reload() {
      const buffers = {
        unsaved: async (path) => project.unsaved.get(path),
        reload: async (path, bytes) => void (bytes ? project.unsaved.set(path, bytes) : project.unsaved.delete(path)),
      };
      project.folders = new Folders(storage, new Git(env), buffers, () => project.limits);
    },
    changes: (session = 'A', roots = [root]) => new SessionChanges(project.folders, session, roots),
    /** Records `work` as a turn, and returns the turn's id. */
    async turn(work, session = 'A', roots = undefined) {
      const turn = `turn-${++turns}`;
      const recording = await project
        .changes(session, roots)
        .record(turn, { notify: (_, text) => project.notices.push(text) });
      await work(recording);
      await recording.end();
      return turn;
    },
    pending: async (session) =>
      (await project.changes(session).list()).map(({ path, kind }) => `${kind} ${project.name(path)}`),
  };
  for (const [name, content] of Object.entries(files)) project.write(name, content);
  project.reload();
  return project;
}

/** "line 1\n" to "line N\n", with the lines in `changes` (by number) replaced. */
export const numbered = (count, changes = {}) =>
  Array.from({ length: count }, (_, i) => changes[i + 1] ?? `line ${i + 1}\n`).join('');
