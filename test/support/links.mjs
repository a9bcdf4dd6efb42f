import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Links } from '../../src/runtime/environments/links';

/** The harnesses' host, with its files in `base`. For an environment, `env` must have that of `openFar`. */
export function hostIn(base, env, log) {
  const links = new Links({ env, log, storage: join(base, 'images'), program: () => readFile(env.HITCH_FAR_PROGRAM) });
  return { homes: join(base, 'homes'), env, log, links };
}
