// In an environment: the far sides of mirrors.
import * as fs from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Env } from '../../runtime/environment';
import { realPath } from '../../runtime/paths';
import { removeTree } from '../copies/copy';
import { OWN } from '../copies/layout';
import { Git } from '../git';
import { Tree, type Marks } from './tree';

/** A mirror whose session was deleted while this machine was out of reach would stay for ever. */
const UNUSED_MS = 30 * 24 * 60 * 60 * 1000;

export type TreeCall = 'survey' | 'unmerged' | 'agree' | 'read' | 'write';

export interface Opening {
  name: string;
  /** Of the agreement. A mirror that has another is emptied. */
  token: string;
  agreed: Marks;
  /** It goes when the link does. */
  ephemeral?: boolean;
}

/** Without git, the `.gitignore` files alone decide what is new. */
class OptionalGit extends Git {
  override query(cwd: string, args: string[]): Promise<string> {
    return super.query(cwd, args).catch(() => '');
  }
}

export function mirrorServer(storage: string, env: Env) {
  const trees = new Map<string, Tree>();
  const ephemeral = new Set<string>();
  const parent = join(storage, 'copies');
  const rootOf = (name: string) => join(parent, basename(name));
  const tokenOf = (name: string) => join(rootOf(name), OWN, 'token');

  async function sweep(): Promise<void> {
    for (const name of await fs.readdir(parent).catch(() => [])) {
      const stats = await fs.stat(tokenOf(name)).catch(() => fs.stat(rootOf(name)));
      if (!trees.has(name) && Date.now() - stats.mtimeMs > UNUSED_MS) await removeTree(rootOf(name));
    }
  }

  async function open({ name, token, agreed, ...more }: Opening): Promise<{ root: string; kept: boolean }> {
    const kept = (await fs.readFile(tokenOf(name), 'utf8').catch(() => '')) === token && agreed.length > 0;
    if (!kept) await removeTree(rootOf(name));
    await fs.mkdir(join(rootOf(name), OWN), { recursive: true, mode: 0o700 });
    await fs.writeFile(tokenOf(name), kept ? token : '');
    const root = realPath(rootOf(name));
    trees.set(name, new Tree(root, new OptionalGit(env), kept ? agreed : []));
    if (more.ephemeral) ephemeral.add(name);
    sweep().catch(() => undefined);
    return { root, kept };
  }

  function call({ name, method, input }: { name: string; method: TreeCall; input: never }): unknown {
    const tree = trees.get(name);
    if (!tree) throw new Error('The copy has gone from the other side.');
    return tree[method](input);
  }

  return {
    handlers: {
      'mirror.open': open,
      'mirror.call': call,
      'mirror.seal': ({ name, token }: Opening) => fs.writeFile(tokenOf(name), token),
      'mirror.remove': (name: string) => (trees.delete(name), removeTree(rootOf(name))),
    },
    close: () => Promise.allSettled([...ephemeral].map((name) => removeTree(rootOf(name)))),
  };
}
