// What a copy and each of its mirrors last agreed on. It lies with the copy, one log for each environment.
import { readdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { FarEnvironment } from '../../core/environment';
import type { CopyLayout } from '../../core/journal';
import { AppendLog } from '../../runtime/append-log';
import { folderKey } from '../../runtime/paths';
import { readFrom } from '../../runtime/read-from';
import { OWN } from '../copies/layout';
import type { Mark } from './tree';

const FORMAT = { format: 'hitch-mirror', version: 1 };
const HEAD_BYTES = 8192;

/** Each side has marks of its own, since permissions may not survive the way. */
export type Agreed = [path: string, here: Mark, there: Mark];

interface Left {
  /** A turn there has not had its last sync. */
  away?: boolean;
  /** The branches and the stash there whose work is in no file. */
  aside?: string[];
}

interface Line extends Left {
  environment?: FarEnvironment;
  token?: string;
  agreed?: Agreed[];
}

const folderOf = ({ dir }: CopyLayout) => join(dir, OWN, 'mirrors');

export class MirrorState {
  token = '';
  readonly agreed = new Map<string, Agreed>();
  private log: AppendLog<Line>;

  /** @throws if a newer Hitch has written it */
  constructor(
    layout: CopyLayout,
    private readonly environment: FarEnvironment,
  ) {
    this.log = new AppendLog(join(folderOf(layout), `${folderKey(JSON.stringify(environment))}.jsonl`), FORMAT);
    for (const { token = this.token, agreed = [] } of this.log.readNew()) {
      this.token = token;
      for (const entry of agreed) this.agreed.set(entry[0], entry);
    }
  }

  /** Another window has synced since, or the copy was made anew. */
  get isStale(): boolean {
    return this.log.isGone() || this.log.readNew().length > 0;
  }

  /** Before anything is sent, so that even half a mirror can be found and removed. */
  begin(token: string): void {
    rmSync(this.log.file, { force: true });
    this.log = new AppendLog(this.log.file, FORMAT);
    this.log.append([{ environment: this.environment, token }]);
    this.token = token;
    this.agreed.clear();
  }

  note(left: Left): void {
    this.log.append([left]);
  }

  add(agreed: Agreed[]): void {
    if (agreed.length > 0) this.log.append([{ agreed }]);
    for (const entry of agreed) this.agreed.set(entry[0], entry);
  }
}

/** Its header and the line with its token. A log that was begun anew may have the old one's size and inode. */
const headOf = (file: string) => readFrom(file, 0, HEAD_BYTES).toString().split('\n', 2).join('\n');

type Mirrored = Left & { environment: FarEnvironment };

/** All logs of a copy. Each names every file, and is asked at every turn, so only what is new in it is read. */
export class MirrorLogs {
  private readonly known = new Map<string, { head: string; log: AppendLog<Line>; last: Partial<Mirrored> }>();

  constructor(private readonly layout: CopyLayout) {}

  /** The environments that may have a mirror of the copy, and what was left in each. */
  read(): Mirrored[] {
    const folder = folderOf(this.layout);
    try {
      return readdirSync(folder).flatMap((name) => {
        const { environment, away, aside } = this.follow(join(folder, name));
        return environment ? { environment, away, aside } : [];
      });
    } catch {
      return [];
    }
  }

  private follow(file: string): Partial<Mirrored> {
    const head = headOf(file);
    let known = this.known.get(file);
    if (known?.head !== head || known.log.isGone())
      this.known.set(file, (known = { head, log: new AppendLog(file, FORMAT), last: {} }));
    for (const line of known.log.readNew()) {
      const { environment, away, aside } = { ...known.last, ...line };
      known.last = { environment, away, aside };
    }
    return known.last;
  }
}

/** For a copy that is made anew. */
export const forgetMirrors = (layout: CopyLayout): void => rmSync(folderOf(layout), { recursive: true, force: true });
