// One session's named locks. They hold across the windows of a workspace, and a killed window's go stale.
import { join } from 'node:path';
import { tryClaimFolders, type Release } from '../../runtime/lock';
import { folderKey } from '../../runtime/paths';

export class Locks {
  private readonly held = new Map<string, Release>();
  private round = 0;

  /** @param home the workspace folder whose sessions share the names */
  constructor(
    private readonly storage: string,
    private readonly home: string,
  ) {}

  /** Resolves to whether the session has it now. */
  async take(name: string): Promise<boolean> {
    if (this.held.has(name)) return true;
    const { round } = this;
    const key = join(this.home, folderKey(Buffer.from(name).toString('hex')));
    const release = await tryClaimFolders(join(this.storage, 'named-locks'), [key]);
    // The turn may have ended meanwhile.
    if (round !== this.round) await release?.();
    else if (release) this.held.set(name, release);
    return this.held.has(name);
  }

  /** Resolves to whether the session had it. */
  async release(name: string): Promise<boolean> {
    const release = this.held.get(name);
    this.held.delete(name);
    await release?.();
    return release !== undefined;
  }

  async releaseAll(): Promise<void> {
    this.round++;
    await Promise.all([...this.held.keys()].map((name) => this.release(name)));
  }
}
