// One test's world: a sandbox, a scripted model, and a real CLI reached through the registry's `connect`.
import { mkdir, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { afterAll, expect, onTestFailed, onTestFinished } from 'vitest';
import { connect } from '../../src/harnesses';
import { hostIn } from '../support/links.mjs';
import { startModel } from '../support/model.mjs';
import { eventually } from '../support/processes.mjs';
import { createSandbox, pinnedCommand } from '../support/sandbox.mjs';

const OUTSIDE_TURNS = new Set(['turn-start', 'thread', 'closed']);

/** Where a stream of events breaks the order that every adapter promises. */
function breaches(events) {
  const found = [];
  const tools = new Set();
  let state = 'idle';
  for (const event of events) {
    if (state === 'closed') found.push(`${event.type} after closed`);
    else if (state === 'idle' && !OUTSIDE_TURNS.has(event.type)) found.push(`${event.type} outside a turn`);
    else if (state === 'turn' && event.type === 'turn-start') found.push('turn-start inside a turn');
    if (event.type === 'tool-start') tools.add(event.id);
    else if (event.type.startsWith('tool-') && !tools.has(event.id)) found.push(`${event.type} before tool-start`);
    state = { 'turn-start': 'turn', 'turn-end': 'idle', closed: 'closed' }[event.type] ?? state;
  }
  return found;
}

export const ofType = (events, type) => events.filter((event) => event.type === type);

export const joined = (events, type) =>
  ofType(events, type)
    .map(({ delta }) => delta)
    .join('');

/** The tool calls as the chat would show them in the end. */
export function toolRows(events) {
  const rows = new Map();
  for (const { type, id, ...event } of events) {
    const row = rows.get(id);
    if (type === 'tool-start') rows.set(id, { id, output: '', ...row, ...event.call, parent: event.parent });
    else if (type === 'tool-output') row.output += event.delta;
    else if (type === 'tool-end') Object.assign(row, event, { output: event.output ?? row.output });
  }
  return [...rows.values()];
}

/** Everything is ended and removed when the test finishes, and the order of all events is checked. */
export async function createBench(driver) {
  const bench = await openBench(driver);
  onTestFailed(bench.report);
  onTestFinished(bench.dispose);
  return bench;
}

/**
 * One process and one conversation for the tests of a group, because a start takes longer than most scenarios. Each
 * test must leave the agent idle and use files and words of its own. After a failure the next test gets a new one.
 */
export function sharedAgent(driver) {
  let bench;
  let agent;
  async function discard() {
    const old = bench;
    bench = agent = undefined;
    await old?.dispose();
  }
  afterAll(discard);
  return async () => {
    bench ??= await openBench(driver);
    onTestFailed(() => {
      bench.report();
      return discard();
    });
    agent ??= await bench.start();
    return { bench, agent };
  };
}

/** For a bench that outlives a test: the caller disposes of it. */
export async function openBench(driver) {
  const sandbox = await createSandbox();
  const model = await startModel();
  const agents = [];
  const logged = [];
  const write = (line) => void logged.push(line);
  const log = { trace: write, debug: write, info: write, warn: write, error: write };

  function report() {
    const events = agents.flatMap((agent) => agent.events.map((event) => JSON.stringify(event)));
    console.log([...logged.slice(-40), ...events.slice(-40)].map((line) => line.slice(0, 400)).join('\n'));
  }
  async function dispose() {
    await Promise.all(agents.map((agent) => agent.connection.close()));
    await model.close();
    await sandbox.dispose();
    expect(agents.flatMap((agent) => breaches(agent.events))).toEqual([]);
  }

  const own = await driver.profile({ model, sandbox });
  const host = hostIn(sandbox.root, sandbox.env, log);
  const profile = { name: 'test', mode: 'ask', command: pinnedCommand(own.harness), env: {}, ...own };

  async function start({ resume, forkAt, ephemeral, folders = [sandbox.workspace], signal, ...fields } = {}) {
    const events = [];
    let decide;
    const emit = (event) => {
      events.push(event);
      const decision = event.type === 'approval' && decide?.(event);
      if (decision) queueMicrotask(() => connection.decide(event.id, decision));
    };
    signal ??= new AbortController().signal;
    const connection = await connect(host, {
      profile: { ...profile, ...fields },
      folders,
      resume,
      forkAt,
      ephemeral,
      signal,
      emit,
      site: driver.site?.(sandbox),
    });

    /** Begins a turn and follows it. `onApproval` gives the decision, or nothing to leave the approval open. */
    function follow(begin, onApproval = () => ({ allow: true })) {
      const from = events.length;
      const seen = () => events.slice(from);
      const next = (matches, what, timeoutMs = 60_000) => eventually(() => seen().find(matches), what, timeoutMs);
      decide = onApproval;
      begin();
      return {
        seen,
        next: (type, matches = () => true) => next((event) => event.type === type && matches(event), `a ${type} event`),
        async done(timeoutMs) {
          const end = await next(
            ({ type }) => type === 'turn-end' || type === 'closed',
            'the end of the turn',
            timeoutMs,
          );
          const turn = events.slice(from, events.indexOf(end) + 1);
          const { id, at } = ofType(turn, 'thread').at(-1) ?? {};
          // `point` is what `start` takes to fork from the end of this turn.
          const point = at && { resume: id, forkAt: at };
          return { end, events: turn, text: joined(turn, 'text'), tools: toolRows(turn), point };
        },
      };
    }

    const send = (text, { context = [], images, onApproval } = {}) =>
      follow(() => connection.prompt({ context, text, images }), onApproval);

    const agent = {
      connection,
      events,
      // Adapters are never told the pid; the log is.
      pid: Number(logged.map((line) => /^Started .* \((\d+)\): /.exec(line)?.[1]).findLast(Boolean)),
      thread: () => ofType(events, 'thread').at(-1)?.id,
      send,
      compact: () => follow(() => connection.compact()),
      turn: (text, options) => send(text, options).done(),
    };
    agents.push(agent);
    return agent;
  }

  return {
    sandbox,
    model,
    host,
    profile,
    limits: driver.limits ?? {},
    logged,
    start,
    report,
    dispose,
    /** The path of a file in the workspace, which is written if `content` is given. */
    async file(name, content) {
      const file = path.resolve(sandbox.workspace, name);
      if (content === undefined) return file;
      await mkdir(path.dirname(file), { recursive: true });
      await writeFile(file, content);
      return file;
    },
    /** The agent's latest model call, leaving out those for titles and summaries. */
    lastRequest: () => model.requests.findLast(({ tools }) => tools.length > 0),
  };
}
