// What an agent can wait for. The first of its triggers ends the wait, and the deadline ends it in any case.
import { resolve } from 'node:path';
import * as z from 'zod';
import { lstat } from '../../changes/disk';
import { describeTime } from '../../core/wording';
import { isInside, realPath } from '../../runtime/paths';
import { labelOf } from '../policy';
import type { Session } from '../session';
import { nameOf, stateOf } from './children';
import type { Locks } from './locks';
import type { Happened, Wait } from './teamwork';

const DAY_SECONDS = 24 * 60 * 60;
const DEADLINE_SECONDS = 3600;
const TIME_HAS_COME: Happened = { told: 'The time has come.', shown: '' };
const TOO_LATE: Happened = {
  told: 'The deadline has passed, and what you waited for has not happened.',
  shown: 'The deadline has passed.',
};
const all = new Intl.ListFormat('en');
const any = new Intl.ListFormat('en', { type: 'disjunction' });

export const waitSchema = z.object({
  agents: z.array(z.string()).optional().describe('Until all of these delegated agents have finished.'),
  files: z.array(z.string()).max(50).optional().describe('Until one of these files is changed, made or deleted.'),
  lock: z.string().min(1).optional().describe('Until you have got this lock.'),
  seconds: z.number().min(0).max(DAY_SECONDS).optional().describe('Until this many seconds have passed.'),
  until: z.string().optional().describe('Until this time, in ISO 8601 with a time zone.'),
  deadlineSeconds: z.number().min(1).max(DAY_SECONDS).optional().describe('Give up after this long. By default 3600.'),
});

type Trigger = Pick<Wait, 'what'> & { look(): Happened | false | Promise<Happened | false> };

interface Options {
  session: Session;
  locks: Locks;
  child: (name: string) => Session;
}

function stamp(path: string): string {
  try {
    const stats = lstat(path);
    return stats ? `${stats.size} ${stats.mtimeMs} ${stats.ino}` : '';
  } catch {
    return 'unreadable';
  }
}

function onFile(path: string, folders: string[]): Trigger {
  const [label, before] = [labelOf(folders, path), stamp(path)];
  const text = `${label} has changed.`;
  return { what: `a change to ${label}`, look: () => stamp(path) !== before && { told: text, shown: text } };
}

function onAgents(children: Session[]): Trigger {
  const report = () => children.map((child) => `${nameOf(child)}: ${stateOf(child)}.`).join(' ');
  return {
    what: all.format(children.map(nameOf)),
    look: () =>
      children.every(({ phase }) => phase === 'idle') && {
        told: `${report()} Call collect for the results.`,
        shown: report(),
      },
  };
}

function timeOf({ seconds, until }: z.infer<typeof waitSchema>): number | undefined {
  if (until === undefined) return seconds === undefined ? undefined : Date.now() + seconds * 1000;
  const time = Date.parse(until);
  if (time <= Date.now() + DAY_SECONDS * 1000) return time;
  throw new Error(`"until" must be a time within a day, such as ${new Date().toISOString()}, which is now.`);
}

/** @throws with words for the agent */
export function waitFor(input: z.infer<typeof waitSchema>, { session, locks, child }: Options): Wait {
  const { agents = [], lock, deadlineSeconds } = input;
  const { folders } = session.summary;
  const files = (input.files ?? []).map((file) => realPath(resolve(folders[0] ?? '', file)));
  const outside = files.find((file) => !folders.some((folder) => isInside(folder, file)));
  if (outside) throw new Error(`${outside} is outside the project. You can wait only for its own files.`);

  const triggers = files.map((file) => onFile(file, folders));
  if (agents.length > 0) triggers.unshift(onAgents(agents.map(child)));
  if (lock !== undefined) {
    const look = async () =>
      (await locks.take(lock).catch(() => false)) && { told: `You have the lock "${lock}" now.`, shown: '' };
    triggers.push({ what: `the lock "${lock}"`, look });
  }
  const time = timeOf(input);
  if (time !== undefined) triggers.push({ what: describeTime(time), look: () => Date.now() >= time && TIME_HAS_COME });

  const what = any.format(triggers.map((trigger) => trigger.what)) || 'your message';
  const usual = Math.max(Date.now() + DEADLINE_SECONDS * 1000, time ?? 0);
  const deadline = deadlineSeconds ? Date.now() + deadlineSeconds * 1000 : usual;
  return {
    what,
    files,
    async look() {
      for (const trigger of triggers) {
        const happened = await trigger.look();
        if (happened) return happened;
      }
      return Date.now() >= deadline ? TOO_LATE : undefined;
    },
  };
}
