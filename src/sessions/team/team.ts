// The MCP tools of a profile with "tools.agents": delegating, waiting, locks and a status line.
import * as z from 'zod';
import type { Helper } from '../../core/messages';
import type { Tool } from '../../tools/tool';
import type { Session } from '../session';
import { Children, nameOf, taskSchema, type Roster } from './children';
import { Locks } from './locks';
import type { Teamwork, Wait } from './teamwork';
import { waitFor, waitSchema } from './wait';

const STATUS_LENGTH = 120;

const agent = z.string().describe('The name that delegate gave, such as "agent-1".');
const named = z.object({ name: z.string().min(1).max(100) });

function tool<T>(name: string, description: string, schema: z.ZodType<T>, run: (input: T) => unknown): Tool {
  const inputSchema = { ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }), $schema: undefined };
  return { name, description, inputSchema, run: (input) => run(schema.parse(input)) };
}

export class Team implements Teamwork {
  status: string | undefined;
  wanted: Wait | undefined;
  private readonly children: Children;
  private readonly locks: Locks;
  private stopping: Promise<unknown> | undefined;
  private offered: Tool[] | undefined;

  constructor(
    private readonly roster: Roster,
    private readonly session: Session,
    home: string,
  ) {
    this.children = new Children(roster, session);
    this.locks = new Locks(roster.host.folders.storage, home);
  }

  get tools(): Tool[] {
    return (this.offered ??= [...this.delegating(), ...this.coordinating()]);
  }

  get helpers(): Helper[] {
    return this.children.all.flatMap((child) =>
      child.phase === 'idle' ? [] : { id: child.id, name: nameOf(child), asks: child.phase === 'waiting' },
    );
  }

  async endTurn(): Promise<void> {
    this.status = this.wanted = undefined;
    await this.locks.releaseAll();
    // Nobody would collect from them any more.
    if (this.session.summary.delegated) await this.stopChildren();
    // Their usage belongs to the turn that was stopped with them.
    await this.stopping;
  }

  stopChildren(): Promise<void> {
    const stopped = this.children.stop();
    this.stopping = stopped.catch(() => undefined);
    return stopped;
  }

  private delegating(): Tool[] {
    const { children } = this;
    return [
      tool(
        'delegate',
        "Gives a task to another of the user's coding agents, which works on it in a private copy of your files as they are now. Returns at once with its name. Then call wait, and then collect. check_agents lists the profiles.",
        taskSchema,
        async (task) => ({ agent: await children.start(task), state: 'working' }),
      ),
      tool(
        'check_agents',
        'Lists the profiles that you can delegate to, and what each agent that you have delegated to is doing. Do not poll with it: call wait.',
        z.object({}),
        async () => ({
          profiles: await children.profiles(),
          agents: children.all.map((each) => children.describe(each)),
        }),
      ),
      tool(
        'collect',
        'Returns the result and the diff of a delegated agent that has finished, and merges its changes into your files.',
        z.object({ agent, apply: z.boolean().optional().describe('false: only look. By default true.') }),
        ({ agent, apply = true }) => children.collect(children.named(agent), apply),
      ),
    ];
  }

  private coordinating(): Tool[] {
    const { session, locks, children } = this;
    return [
      tool(
        'wait',
        'Sleeps, at no cost, until the first of the things that you name happens, the user sends a message, or the deadline passes. After calling it, end your turn at once: you will be prompted again.',
        waitSchema,
        async (input) => {
          await session.sync();
          this.wanted = waitFor(input, { session, locks, child: (name) => children.named(name) });
          return 'End your turn now, without calling another tool. You will be prompted when the wait is over.';
        },
      ),
      tool(
        'set_status',
        'Shows the user one short line about what you are doing, until your turn ends.',
        z.object({ text: z.string() }),
        ({ text }) => {
          const line = this.roster.host.redactor.text(text).replace(/\s+/g, ' ').trim();
          this.status = line.slice(0, STATUS_LENGTH) || undefined;
          session.changed.fire();
          return 'Set.';
        },
      ),
      tool(
        'lock',
        'Takes a named lock, so that agents in this workspace take turns at something shared, such as a port or a database. It is yours until you call unlock or finish.',
        named,
        async ({ name }) =>
          (await locks.take(name))
            ? 'You have the lock.'
            : 'Another agent has it. Call wait with "lock" to get it next.',
      ),
      tool('unlock', 'Releases a lock that you hold.', named, async ({ name }) =>
        (await locks.release(name)) ? 'Released.' : 'You did not hold that lock.',
      ),
    ];
  }
}
