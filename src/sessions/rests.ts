// Which profiles have hit a limit, and until when they are left alone. All sessions and windows share one file.
import { createHash } from 'node:crypto';
import { mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import * as z from 'zod';
import { Emitter } from '../core/emitter';
import { messageOf, type Failure } from '../core/failure';
import type { Log } from '../core/log';
import type { Profiles } from './profiles';

const FIRST_REST_MS = 60_000;
const LONGEST_REST_MS = 30 * 60_000;
/** A limit this long after the last one is a new one, and the back-off begins again. */
const FORGET_MS = 2 * 60 * 60_000;

const restSchema = z.object({
  profile: z.string(),
  /** Of the fields that decide whose limit it is. An edit of those ends the rest. */
  fingerprint: z.string(),
  until: z.number(),
  /** How many limits in a row. */
  strikes: z.number(),
});
const schema = z.object({ version: z.literal(1), rests: z.array(restSchema) });
const newer = z.object({ version: z.number().gt(1) });

type Rest = z.infer<typeof restSchema>;

export class Rests {
  /** By this window's doing. */
  readonly changed = new Emitter();
  /** Takes the file's place while that cannot be written, or is a newer version's. */
  private unsaved: Rest[] | undefined;

  constructor(
    private readonly file: string,
    private readonly profiles: Profiles,
    private readonly log: Log,
  ) {}

  /** In epoch milliseconds. Nothing if the profile may be used. */
  until(profile: string): number | undefined {
    const until = this.find(profile)?.until ?? 0;
    return until > Date.now() ? until : undefined;
  }

  limited(profile: string, { resetsAt = 0 }: Failure): void {
    const [now, last] = [Date.now(), this.find(profile)];
    // Sessions that run into one limit together count once.
    if (last && last.until > now && resetsAt <= now) return;
    const strikes = (last?.strikes ?? 0) + 1;
    const until = resetsAt > now ? resetsAt : now + Math.min(FIRST_REST_MS * 2 ** (strikes - 1), LONGEST_REST_MS);
    this.replace(profile, [{ profile, fingerprint: this.fingerprint(profile), until, strikes }]);
  }

  /** It has answered, or the user wants it tried. */
  wake(profile: string): void {
    if (this.find(profile)) this.replace(profile, []);
  }

  private find(profile: string): Rest | undefined {
    const rest = this.all().find((each) => each.profile === profile);
    return rest && rest.fingerprint === this.fingerprint(profile) ? rest : undefined;
  }

  private fingerprint(name: string): string {
    const choice = this.profiles.choice(name);
    if (choice.problem) return '';
    const { harness, command, model, provider, home, account, env } = choice.profile;
    const fields = JSON.stringify([harness, command, model, provider, home, account, env]);
    return createHash('sha256').update(fields).digest('hex').slice(0, 16);
  }

  private all(): Rest[] {
    const rests = this.unsaved ?? schema.safeParse(this.read()).data?.rests ?? [];
    return rests.filter(({ until }) => until > Date.now() - FORGET_MS);
  }

  private read(): unknown {
    try {
      return JSON.parse(readFileSync(this.file, 'utf8'));
    } catch {
      // Without it, a limited profile is merely tried once more.
      return undefined;
    }
  }

  private replace(profile: string, own: Rest[]): void {
    const rests = [...this.all().filter((each) => each.profile !== profile), ...own];
    this.store(rests);
    this.changed.fire();
  }

  private store(rests: Rest[]): void {
    this.unsaved = rests;
    if (newer.safeParse(this.read()).success) return;
    try {
      mkdirSync(dirname(this.file), { recursive: true });
      writeFileAtomic.sync(this.file, JSON.stringify({ version: 1, rests }), { fsync: false, mode: 0o600 });
      this.unsaved = undefined;
    } catch (error) {
      this.log.warn(`Other windows will not know which profiles rest: ${messageOf(error)}`);
    }
  }
}
