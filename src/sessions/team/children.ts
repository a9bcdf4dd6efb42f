// The sessions that an agent has delegated to. Each works in a copy of its parent's folders, and never more freely.
import * as z from 'zod';
import { farOf } from '../../core/environment';
import type { Nature, Settings } from '../../core/journal';
import { stricter } from '../../core/mode';
import { titleOf } from '../../core/wording';
import { within } from '../../runtime/time';
import { Output } from '../../tools/output';
import type { SessionHost } from '../host';
import { copyFiles } from '../isolation';
import { diffForReading } from '../patches';
import { labelOf, listed } from '../policy';
import { resultOf } from '../result';
import type { Session } from '../session';

const MAX_DEPTH = 2;
const MAX_RUNNING = 4;
const MAX_CHILDREN = 16;
/** Harnesses give a tool call about a minute. A larger copy goes on by itself. */
const COPY_MS = 20_000;
const DIFF_ROOM = 20_000;

const FOR_THE_CHILD =
  'Another agent has delegated this task to you, and reads your last message as the result. Nobody answers questions.';

/** What is needed of the window's sessions. */
export interface Roster {
  host: SessionHost;
  create(options: Omit<Nature, 'copy'> & Placed): Session;
  childrenOf(id: string): Session[];
  homeOf(session: Session): string | undefined;
}

interface Placed {
  home: string;
  folders: string[];
  settings: Settings;
  ephemeral: boolean;
  isolated: boolean;
}

export const taskSchema = z.object({
  profile: z.string().describe('The name of the profile that is to do it.'),
  task: z.string().min(1).describe('The whole task. The agent sees nothing of your conversation.'),
  readOnly: z.boolean().optional().describe('It may only read files: no edits and no commands.'),
  outputSchema: z.string().optional().describe('A JSON schema, as JSON text, that its result must match.'),
});

export const nameOf = ({ summary }: Session): string => summary.delegated?.name ?? '';

export function stateOf({ phase, summary }: Session): string {
  if (phase === 'idle') return summary.last && summary.last !== 'open' ? summary.last : 'stopped';
  return phase === 'waiting' ? "waiting for the user's approval" : 'working';
}

function outputOf(schema: string | undefined): Output | undefined {
  let parsed: unknown;
  try {
    parsed = schema && JSON.parse(schema);
  } catch {
    throw new Error('"outputSchema" is not JSON. Correct it, or leave it out.');
  }
  return schema ? new Output(parsed) : undefined;
}

/** The parent may collect it in another window. It can come in a later turn, after a limit. */
function storeOutput(child: Session, output: Output): void {
  const listening = child.ended.on(() => {
    if (!output.given) return;
    child.journal.add({ type: 'result', json: JSON.stringify(output.given.value) });
    listening.dispose();
  });
}

function valueOf(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    // A secret of digits has been masked within a number.
    return json;
  }
}

/** For as long as the child lasts, whoever prompts it. */
export function bindToParent(child: Session, parent: () => Session | undefined): void {
  child.ceiling = () => parent()?.mode ?? 'auto';
  child.ended.on(({ usage, status }) => {
    const lead = parent();
    if (!lead || lead.deleted) return;
    if (usage) lead.journal.add({ type: 'usage', usage, delegated: true });
    const text = `${nameOf(child)} has ${status === 'failed' ? 'failed' : 'finished'}. Ask this agent to collect its work.`;
    if (lead.phase === 'idle' && status !== 'stopped') lead.journal.add({ type: 'notice', level: 'info', text });
    lead.changed.fire();
  });
  // The user may keep its changes, which go to the parent's copy.
  child.filesChanged.on(
    () =>
      child.phase === 'idle' &&
      void parent()
        ?.review.lookAtCopy()
        .catch(() => undefined),
  );
}

export class Children {
  constructor(
    private readonly roster: Roster,
    private readonly parent: Session,
  ) {}

  get all(): Session[] {
    return this.roster.childrenOf(this.parent.id).filter(nameOf);
  }

  /** @throws with words for the agent */
  named(name: string): Session {
    const { all } = this;
    const child = all.find((each) => nameOf(each) === name);
    if (child) return child;
    throw new Error(`There is no agent "${name}". You have delegated to: ${all.map(nameOf).join(', ') || 'none'}.`);
  }

  /** Those that it may delegate to. An agent that is kept in an environment must not get out through a child. */
  async profiles(): Promise<string[]> {
    const { profiles } = this.roster.host;
    const usable = (await profiles.checked(await profiles.agents())).flatMap((each) => (each.problem ? [] : each));
    return usable.filter(({ profile }) => !this.isConfined || farOf(profile)).map(({ name }) => name);
  }

  /** Resolves to the child's name once it has its files. @throws with words for the agent */
  async start({ profile, task, readOnly, outputSchema }: z.infer<typeof taskSchema>): Promise<string> {
    const { roster, parent } = this;
    const [output, usable] = [outputOf(outputSchema), await this.profiles()];
    if (!usable.includes(profile)) throw new Error(`You cannot delegate to "${profile}". Use ${usable.join(', ')}.`);
    const { folders, delegated: { depth = 0, guards = [] } = {} } = parent.summary;
    this.requireRoom(depth);
    const number = Math.max(0, ...this.all.map((each) => Number(nameOf(each).split('-')[1]))) + 1;
    const delegated = { name: `agent-${number}`, depth: depth + 1, guards: [...guards, ...parent.origins] };
    const child = roster.create({
      home: roster.homeOf(parent) ?? '',
      folders,
      settings: { profile, mode: stricter(roster.host.profiles.get(profile).mode, parent.mode) },
      ephemeral: parent.ephemeral,
      isolated: true,
      parent: parent.id,
      delegated,
      ...(readOnly && { readOnly }),
    });
    child.approver = parent.approver;
    child.rename(`${delegated.name}: ${titleOf(task)}`);
    child.persist();
    parent.journal.add({
      type: 'notice',
      level: 'info',
      text: `${delegated.name} (${profile}) has begun: ${titleOf(task)}`,
    });
    if (output) storeOutput(child, output);
    const stopped = new AbortController();
    const watching = child.stopped.on(() => stopped.abort());
    // If this fails, the turn tries again and says why.
    const copied = child.making((copy) => copyFiles(roster.host, copy, stopped)).catch(() => undefined);
    void child.send(task, { output, told: [FOR_THE_CHILD], alone: this.isConfined }).then(() => child.rest());
    await within(
      COPY_MS,
      copied.finally(() => watching.dispose()),
    );
    return delegated.name;
  }

  describe(child: Session) {
    const { items, meter } = child.journal.transcript;
    const call = items.findLast((item) => item.kind === 'tool')?.call;
    const lastStep = call && [call.title, call.subject].filter(Boolean).join(' ').slice(0, 200);
    const { profile } = child.settings;
    return { agent: nameOf(child), profile, state: stateOf(child), status: child.status, lastStep, usage: meter.usage };
  }

  /** Its changes become the parent's own, to be reviewed with them. @throws with words for the agent */
  async collect(child: Session, apply: boolean) {
    const { parent } = this;
    if (child.phase !== 'idle') throw new Error(`${nameOf(child)} is still at work. Call wait for it first.`);
    const { items, result: json } = child.journal.transcript;
    const last = items.slice(
      Math.max(
        0,
        items.findLastIndex((item) => item.kind === 'prompt'),
      ),
    );
    const { text, error, check } = resultOf(last, child.settings.profile);
    await child.review.lookAtCopy();
    const diff = await diffForReading(child, undefined, DIFF_ROOM);
    const answer = {
      agent: nameOf(child),
      state: stateOf(child),
      result: json === undefined ? text : valueOf(json),
      error: error?.message,
      check: check?.verdict,
      leftInItsHistory: (await child.copy?.sideWork())?.join(', ') || undefined,
    };
    if (!diff) return { ...answer, changes: 'none' };
    if (!apply || parent.mode === 'plan' || child.summary.readOnly) return { ...answer, changes: 'not applied', diff };

    const { done, marked = [] } = await parent.review.adopt(child.review);
    const named = (paths: string[]) =>
      paths.length > 0 ? paths.map((path) => labelOf(child.summary.folders, path)) : undefined;
    // Conflicts and failures are still pending, like what was passed over.
    const rest = (await child.changes.list()).map(({ path }) => path);
    const warn = (paths: string[], text: (names: string) => string) =>
      paths.length > 0 &&
      parent.journal.add({
        type: 'notice',
        level: 'warning',
        text: text(listed(child.summary.folders, paths)),
      });
    warn(marked, (names) => `Collecting from ${nameOf(child)} has put conflict markers into ${names}.`);
    warn(rest, (names) => `Changes to ${names} were not collected, and stay in the review of ${nameOf(child)}.`);
    return {
      ...answer,
      applied: named(done),
      withConflictMarkers: named(marked),
      couldNotBeApplied: named(rest),
      diff,
    };
  }

  async stop(): Promise<void> {
    await Promise.all(this.all.map((child) => child.stop()));
  }

  private get isConfined(): boolean {
    const { turnProfile } = this.parent;
    return turnProfile !== undefined && farOf(turnProfile) !== undefined;
  }

  private requireRoom(depth: number): void {
    const { all, parent } = this;
    if (parent.phase === 'idle' || parent.phase === 'stopping') throw new Error('Your turn has ended.');
    if (depth >= MAX_DEPTH) throw new Error(`Delegation goes only ${MAX_DEPTH} levels deep. Do this yourself.`);
    if (all.length >= MAX_CHILDREN)
      throw new Error(`A session can delegate only ${MAX_CHILDREN} tasks. Do this yourself.`);
    if (all.filter(({ phase }) => phase !== 'idle').length >= MAX_RUNNING)
      throw new Error(`${MAX_RUNNING} of your agents are at work already. Call wait for one of them first.`);
  }
}
