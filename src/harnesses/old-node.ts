// Behind a wrapper, only a CLI's death shows that its Node is too old: the stack trace ends with Node's version.
import lt from 'semver/functions/lt';
import { FailureError } from '../core/failure';
import type { Harness } from './harness';

/** A failure that names the old Node, if that is why the start failed, and else the error as it is. */
export function explainOldNode(error: unknown, { id, name }: Pick<Harness, 'id' | 'name'>, minimum: string): unknown {
  if (!(error instanceof FailureError) || error.failure.kind !== 'crashed') return error;
  const version = /^Node\.js v(\d+\.\d+\.\d+)$/m.exec(error.message)?.[1];
  // The output may be cut before the version. Only an old Node lacks this function.
  if (!(version ? lt(version, minimum) : /named 'enableCompileCache'/.test(error.message))) return error;
  return new FailureError({
    kind: 'too-old',
    message:
      `${name} needs Node.js ${minimum} or later, and was started with ${version ?? 'an older one'}. ` +
      `Update Node.js, put a newer one first in "PATH" in the profile's "env", or use the installer of ${name}.`,
    fixes: [{ action: 'update', harness: id }, { action: 'edit-profiles' }],
  });
}
