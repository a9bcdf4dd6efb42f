// Between this machine's paths and the other side's, which are always POSIX.
import { join, posix } from 'node:path';
import { isInside, relativePath } from '../paths';
import type { Mount } from './engine';

const deepest = (mounts: Mount[], side: keyof Mount) => mounts.sort((a, b) => b[side].length - a[side].length)[0];

export class PathMap {
  /** @param mounts absent if both sides see the same files under the same paths */
  constructor(private readonly mounts?: readonly Mount[]) {}

  /** Nothing if the other side does not have it. */
  there(path: string): string | undefined {
    if (!this.mounts) return path;
    const mount = deepest(
      this.mounts.filter(({ here }) => isInside(here, path)),
      'here',
    );
    return mount && posix.join(mount.there, relativePath(mount.here, path));
  }

  /** Nothing for a file that only the other side has. */
  here(path: string): string | undefined {
    if (!this.mounts) return path;
    const wayFrom = ({ there }: Mount) => posix.relative(there, path);
    const mount = deepest(
      this.mounts.filter((each) => !/^\.\.(\/|$)/.test(wayFrom(each))),
      'there',
    );
    const found = mount && join(mount.here, wayFrom(mount));
    // On Windows a name with a backslash could lead out.
    return found && isInside(mount.here, found) ? found : undefined;
  }

  /** The same for the paths in JSON text. */
  inJson(text: string, to: keyof Mount): string {
    const inString = (path: string) => JSON.stringify(path).slice(1, -1);
    const from = to === 'here' ? 'there' : 'here';
    const differing = this.mounts?.filter(({ here, there }) => here !== there) ?? [];
    return differing.reduce((all, mount) => all.split(inString(mount[from])).join(inString(mount[to])), text);
  }
}
