// What is typed and not yet sent. A file for each session, so that windows do not write over each other.
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { basename, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import type { Attachment, Message } from '../../core/attachments';
import { messageOf } from '../../core/failure';
import { storedIds } from '../../sessions/attachments';
import type { SessionHost } from '../../sessions/host';
import type { Sessions } from '../../sessions/sessions';

const schema = z.object({
  version: z.literal(1),
  text: z.string(),
  attachments: z.array(z.custom<Attachment>((value) => value instanceof Object && 'kind' in value)).optional(),
  workspace: z.string(),
  /** Typed in a new chat. Such a session is not stored, so its draft passes to the next new chat. */
  fresh: z.boolean(),
  at: z.number(),
});

type Draft = z.infer<typeof schema>;

export class Drafts {
  private readonly all = new Map<string, Draft>();
  /** The stored sessions that this window has known while they had a draft. */
  private readonly seen = new Set<string>();
  private readonly unwritten = new Set<string>();
  private writing: Promise<void> | undefined;

  /** Reads all drafts, which are few: an empty one has no file. */
  constructor(
    private readonly folder: string,
    private readonly workspace: string,
    private readonly host: Pick<SessionHost, 'redactor' | 'log'>,
    private readonly sessions: Pick<Sessions, 'get'>,
  ) {
    let names: string[] = [];
    try {
      mkdirSync(folder, { recursive: true });
      names = readdirSync(folder).filter((name) => name.endsWith('.json'));
    } catch (error) {
      host.log.warn(`Drafts will not survive a reload: ${messageOf(error)}`);
    }
    for (const name of names) {
      try {
        this.all.set(basename(name, '.json'), schema.parse(JSON.parse(readFileSync(join(folder, name), 'utf8'))));
      } catch (error) {
        host.log.warn(`The draft ${name} was passed over: ${messageOf(error)}`);
      }
    }
    this.follow();
  }

  get(id: string): Message {
    const { text = '', attachments } = this.all.get(id) ?? {};
    return { text, attachments };
  }

  set(id: string, { text, attachments }: Message): void {
    const fresh = this.sessions.get(id)?.isDraft ?? this.all.get(id)?.fresh ?? true;
    const draft = { version: 1, text, attachments, workspace: this.workspace, fresh, at: Date.now() } as const;
    this.put(id, text || attachments?.length ? draft : undefined);
    this.follow();
  }

  /** Gives a new chat that has no draft the latest one whose own new chat is gone. */
  adopt(id: string): Message | undefined {
    if (this.all.has(id) || !this.sessions.get(id)?.isDraft) return undefined;
    const [orphan] = [...this.all]
      .filter(([other, { fresh, workspace }]) => fresh && workspace === this.workspace && !this.sessions.get(other))
      .sort(([, a], [, b]) => b.at - a.at);
    if (!orphan) return undefined;
    this.put(id, orphan[1]);
    this.put(orphan[0], undefined);
    return this.get(id);
  }

  /** Call when sessions have changed. A draft goes with its session, but not because that is in another window. */
  follow(): void {
    for (const [id, draft] of this.all) {
      if (this.sessions.get(id)?.isDraft === false) {
        this.seen.add(id);
        if (draft.fresh) this.put(id, { ...draft, fresh: false });
      } else if (this.seen.delete(id)) {
        this.put(id, undefined);
      }
    }
  }

  /** The stored bytes that any workspace's drafts need. */
  used(): Set<string> {
    return new Set([...this.all.values()].flatMap(({ attachments }) => storedIds(attachments)));
  }

  async written(): Promise<void> {
    await this.writing;
  }

  private put(id: string, draft: Draft | undefined): void {
    if (draft) this.all.set(id, draft);
    else if (!this.all.delete(id)) return;
    this.unwritten.add(id);
    this.writing ??= this.write();
  }

  /** At once, since a reload gives no warning. Keys that are typed during a write share the next. */
  private async write(): Promise<void> {
    for (const id of this.unwritten) {
      this.unwritten.delete(id);
      const file = join(this.folder, `${basename(id)}.json`);
      const draft = this.all.get(id);
      const done = draft
        ? writeFileAtomic(file, JSON.stringify(this.host.redactor.value(draft)), { fsync: false, mode: 0o600 })
        : rm(file, { force: true });
      await done.catch((error) => this.host.log.warn(`A draft could not be saved: ${messageOf(error)}`));
    }
    this.writing = undefined;
  }
}
