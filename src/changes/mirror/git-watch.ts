// What git commands have done to a mirror's files. Its history never crosses, so only this side can tell.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { relativePath } from '../../runtime/paths';
import { OWN } from '../copies/layout';
import { readIfThere } from '../disk';
import type { Reflogs, Repository } from '../repository';

type Readings = Record<string, Reflogs | undefined>;

export class GitWatch {
  /** On disk, so that what happened just before a connection dropped is still known. */
  private readonly file: string;

  constructor(private readonly root: string) {
    this.file = join(root, OWN, 'reflogs.json');
  }

  read(repositories: Repository[]): Readings {
    return Object.fromEntries(repositories.map((each) => [relativePath(this.root, each.top), each.reflogs()]));
  }

  /** @param settle all of it is being fetched, so the next call need not report it again */
  async brought(repositories: Repository[], settle: boolean): Promise<string[]> {
    const [last, now] = [this.last(), this.read(repositories)];
    const paths = [];
    for (const repository of repositories) {
      const name = relativePath(this.root, repository.top);
      const [from, to] = [last[name], now[name]];
      if (from && to) paths.push(await repository.broughtBetween(from, to));
    }
    if (settle) writeFileSync(this.file, JSON.stringify(now));
    return paths.flat().map((path) => relativePath(this.root, path));
  }

  private last(): Readings {
    try {
      return JSON.parse(readIfThere(this.file)) as Readings;
    } catch {
      return {};
    }
  }
}
