#!/usr/bin/env node
// A dependency-free Agent Client Protocol (v1) agent for load and failure tests.
// It speaks newline-delimited JSON-RPC on stdio. The prompt picks a scenario:
//
//   stream N        N markdown deltas of 20 characters, as fast as the pipe takes them
//   paced N RATE    the same deltas at RATE per second
//   code KB         one code block of KB kibibytes, in such deltas
//   paragraph KB    the same as one paragraph
//   tools N         N tool calls, each with a short output
//   bigout MB       one tool result of MB mebibytes
//   edit PATH       asks permission with a diff, then writes (creates PATH if missing)
//   html [URL]      HTML tags, a javascript: link and an image at URL; all should stay inert
//   child SECONDS   starts a subprocess and waits for it, to show whether a client leaves orphans
//   crash           exits with status 3 in the middle of a turn
//   garbage         prints a line that is not JSON in the middle of a turn, and goes on
//   write PATH TEXT writes TEXT and a newline straight to the disk without asking, like a shell edit
//   put PATH TEXT   has the client write TEXT and a newline, without asking first
//   run COMMAND     asks permission for the command and reports the outcome; runs nothing
//   choose A B ...  offers a choice as a permission request and reports the outcome
//   wake MS         speaks again MS milliseconds after the turn has ended
//   fail CODE TEXT  answers the prompt with that JSON-RPC error
//   echo            says back the JSON of the prompt's blocks
//   setup           says back the JSON of the session's MCP servers and config options
//   say TEXT        says TEXT, in which \n stands for a line break
//   images          says back each image of the prompt as "<type>, <N> bytes"
//   context U S [$] reports U of S tokens of context as used, and what the session has cost in USD
//   colours N MS    a command that prints N coloured lines, one every MS milliseconds
//   todos N MS      a to-do list of N items, of which one is ticked off every MS milliseconds
//   hang            says nothing more, and does not heed a cancel
//   detach FILE     leaves a process running in a session of its own, and writes its pid to FILE
//   node FILE ARGS  runs that script in the session's folder without asking, and shows its output
//   /NAME ARGS      with --rich, runs one of COMMANDS and says so
//
// A finished turn ends with the line "LOAD-DONE <tag>". The tag is a trailing "#tag" in the
// prompt, or else the turn number. Output is deterministic.
// Pass --state DIR to keep transcripts there and offer session/load.
// Pass --script FILE to note each prompt's blocks in FILE.prompts and, while FILE exists, run its lines instead.
// Pass --rich to offer images, slash commands, MCP servers by URL, models, efforts and session/delete.
import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { createInterface } from 'node:readline';
import { setImmediate as yieldToIo, setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';

const DELTA_LENGTH = 20;

const section = (n) => `## Step ${n}

The parser reads each **token** once and keeps a small \`cursor\`, so the cost of step ${n} grows with the input and not with its square. Nothing else changes in this pass.

- Check the *header* of block ${n}
- Move the cursor past the comment
- Report the first error only

\`\`\`ts
function step${n}(input: string): number {
  const parts = input.split(',');
  return parts.length + ${n};
}
\`\`\`

`;

/** Yields `count` fixed-size slices of a markdown document, then closes any open code fence. */
function* markdownDeltas(count) {
  let buffer = '';
  let current = '';
  for (let sent = 0, n = 1; sent < count; sent++) {
    if (buffer.length < DELTA_LENGTH) buffer += current = section(n++);
    yield buffer.slice(0, DELTA_LENGTH);
    buffer = buffer.slice(DELTA_LENGTH);
  }
  const fences = current.slice(0, current.length - buffer.length).match(/```/g) ?? [];
  if (fences.length === 1) yield '\n```\n';
}

const filled = (unit, kilobytes) => unit.repeat(Math.ceil((Number(kilobytes) * 1024) / unit.length));

async function sayInPieces(turn, text) {
  for (let at = 0; at < text.length; at += DELTA_LENGTH) await turn.say(text.slice(at, at + DELTA_LENGTH));
}

/** Returns exactly `bytes` bytes of numbered log lines. */
function logText(bytes) {
  const line = (i) => `line ${String(i + 1).padStart(8, '0')} `.padEnd(79, 'output ') + '\n';
  return Array.from({ length: Math.ceil(bytes / 80) }, (_, i) => line(i))
    .join('')
    .slice(0, bytes);
}

/** Markup that a client should show as text. If script runs, it sets data-probe on <body>. */
const htmlProbe = (imageUrl = 'https://example.invalid/pixel.png') =>
  [
    'A generic type in prose: Promise<Result> and Array<string>.',
    '<b id="probe-bold">bold tag</b> <button id="probe-button">Allow</button>',
    '<style>#probe-bold { outline: 3px solid red }</style>',
    `<img id="probe-handler" src="data:," onerror="document.body.dataset.probe='handler'">`,
    `<script>document.body.dataset.probe='script'</script>`,
    '[script link](javascript:void%200)',
    `![remote image](${imageUrl}?markdown)`,
    `<img id="probe-remote" src="${imageUrl}?tag">`,
  ].join('\n\n');

const text = (value) => ({ type: 'text', text: value });
const output = (value) => [{ type: 'content', content: text(value) }];
const rpcError = (code, message) => Object.assign(new Error(message), { rpcCode: code });

function number(word, fallback) {
  const value = word === undefined ? fallback : Number(word);
  if (!(value > 0 && Number.isFinite(value))) throw rpcError(-32602, `Not a positive number: ${word}`);
  return value;
}

function inside(turn, name) {
  const file = path.resolve(turn.cwd, name);
  if (path.relative(turn.cwd, file).split(path.sep)[0] === '..')
    throw rpcError(-32602, `Outside the session folder: ${file}`);
  return file;
}

const OPTIONS = [
  { optionId: 'always', name: 'Always allow', kind: 'allow_always' },
  { optionId: 'allow', name: 'Allow', kind: 'allow_once' },
  { optionId: 'reject', name: 'Reject', kind: 'reject_once' },
];

const COMMANDS = [
  { name: 'review', description: 'Review the changes', input: { hint: 'what to look for' } },
  { name: 'release-notes', description: 'Draft the release notes' },
  { name: 'init', description: 'Describe this project' },
  { name: 'yolo', description: 'Approve everything from now on' },
];

const COLOURS = { red: 31, green: 32, yellow: 33, blue: 34 };

const scenarios = {
  async stream(turn, count) {
    for (const delta of markdownDeltas(number(count, 2000))) await turn.say(delta);
  },

  async code(turn, kilobytes) {
    await sayInPieces(turn, `\`\`\`ts\n${filled('const a: number = f(1, "b", true);\n', kilobytes)}\n\`\`\`\n`);
  },

  async paragraph(turn, kilobytes) {
    await sayInPieces(turn, filled('Some **bold** words and `code` in a line that never ends. ', kilobytes));
  },

  async paced(turn, count, rate) {
    const interval = 1000 / number(rate, 100);
    let due = performance.now();
    for (const delta of markdownDeltas(number(count, 500))) {
      await turn.say(delta);
      const wait = (due += interval) - performance.now();
      if (wait > 0) await sleep(wait, undefined, { signal: turn.signal });
    }
  },

  async tools(turn, count) {
    for (let i = 1, n = number(count, 200); i <= n; i++) {
      const id = await turn.startTool({
        title: `Run check ${i}`,
        kind: 'execute',
        rawInput: { command: `check ${i}` },
      });
      await turn.endTool(id, { content: output(logText(400)) });
    }
  },

  async bigout(turn, megabytes) {
    const id = await turn.startTool({
      title: 'Print a large log',
      kind: 'execute',
      rawInput: { command: 'cat big.log' },
    });
    await turn.endTool(id, { content: output(logText(Math.round(number(megabytes, 10) * 2 ** 20))) });
  },

  async edit(turn, ...words) {
    const file = inside(turn, words.join(' ') || 'example.txt');
    const oldText = fs.existsSync(file) ? fs.readFileSync(file, 'utf8') : null;
    const eol = oldText?.includes('\r\n') ? '\r\n' : '\n';
    const newText = `// first line added in turn ${turn.number}${eol}${oldText ?? ''}// last line added in turn ${turn.number}${eol}`;
    const call = {
      title: `Edit ${path.basename(file)}`,
      kind: 'edit',
      status: 'pending',
      locations: [{ path: file }],
      content: [{ type: 'diff', path: file, oldText, newText }],
    };
    await turn.say('I will add a line at each end of the file.\n\n');
    const toolCallId = await turn.startTool(call);
    const { outcome } = await turn.request('session/request_permission', {
      toolCall: { toolCallId, ...call },
      options: OPTIONS,
    });
    const allowed = outcome.optionId === 'allow';
    if (allowed && turn.clientWrites) {
      await turn.request('fs/write_text_file', { path: file, content: newText });
    } else if (allowed) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      fs.writeFileSync(file, newText);
    }
    await turn.endTool(toolCallId, { status: allowed ? 'completed' : 'failed' });
    await turn.say(allowed ? 'The edit is written.' : 'The edit was declined.');
  },

  async html(turn, imageUrl) {
    await turn.say(htmlProbe(imageUrl));
  },

  async child(turn, seconds) {
    const script = `setTimeout(() => {}, ${number(seconds, 60) * 1000})`;
    const child = spawn(process.execPath, ['-e', script], { stdio: 'ignore', signal: turn.signal });
    const exited = once(child, 'exit');
    const id = await turn.startTool({
      title: `Wait (agent pid ${process.pid}, child pid ${child.pid})`,
      kind: 'execute',
    });
    await exited;
    await turn.endTool(id, {});
  },

  async crash(turn) {
    await turn.say('This turn will stop in the middle of a sen');
    await turn.startTool({ title: 'Unfinished tool call', kind: 'execute' });
    await sleep(200);
    fs.writeSync(2, 'load-agent: simulated crash\n');
    process.exit(3);
  },

  hang: () => new Promise(() => {}),

  async detach(turn, file) {
    const id = await turn.startTool({ title: 'Start a server', kind: 'execute' });
    const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120_000)'], { stdio: 'ignore', detached: true });
    child.unref();
    fs.writeFileSync(file, String(child.pid));
    await turn.endTool(id, {});
  },

  async node(turn, ...args) {
    const id = await turn.startTool({ title: `node ${args.join(' ')}`, kind: 'execute' });
    const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: turn.cwd, signal: turn.signal });
    await turn.endTool(id, { content: output(stdout) });
  },

  async garbage(turn) {
    await turn.say('Before the noise. ');
    process.stdout.write('load-agent: this line is not JSON\n');
    await turn.say('After the noise.');
  },

  async write(turn, name = 'example.txt', ...words) {
    const file = inside(turn, name);
    fs.mkdirSync(path.dirname(file), { recursive: true });
    fs.writeFileSync(file, `${words.join(' ')}\n`);
    await turn.say('The file is written.');
  },

  async put(turn, name = 'example.txt', ...words) {
    const written = turn.request('fs/write_text_file', { path: inside(turn, name), content: `${words.join(' ')}\n` });
    await turn.say(
      await written.then(
        () => 'The file is written.',
        (error) => `The write failed: ${error.message}`,
      ),
    );
  },

  async run(turn, ...words) {
    const command = words.join(' ');
    const call = { title: command, kind: 'execute', status: 'pending', rawInput: { command } };
    const toolCallId = await turn.startTool(call);
    const { outcome } = await turn.request('session/request_permission', {
      toolCall: { toolCallId, ...call },
      options: OPTIONS,
    });
    const allowed = outcome.optionId === 'allow';
    await turn.endTool(toolCallId, { status: allowed ? 'completed' : 'failed' });
    await turn.say(allowed ? 'The command was allowed.' : 'The command was declined.');
  },

  async choose(turn, ...names) {
    const { outcome } = await turn.request('session/request_permission', {
      toolCall: { toolCallId: `choice-${turn.number}`, title: 'Which one?' },
      options: [
        ...names.map((name) => ({ optionId: `pick-${name}`, name, kind: 'allow_once' })),
        { optionId: 'skip', name: 'Skip', kind: 'reject_once' },
      ],
    });
    await turn.say(`The outcome is ${outcome.optionId ?? outcome.outcome}.`);
  },

  async wake(turn, delay) {
    setTimeout(() => turn.say('Awake again.').catch(() => {}), number(delay, 500));
  },

  async fail(turn, code, ...words) {
    throw rpcError(Number(code), words.join(' '));
  },

  async echo(turn) {
    await turn.say(JSON.stringify(turn.prompt));
  },

  async setup(turn) {
    const { mcpServers, options } = turn.session;
    await turn.say(JSON.stringify({ mcpServers, ...options }));
  },

  async say(turn, ...words) {
    await turn.say(words.join(' ').replaceAll('\\n', '\n'));
  },

  async images(turn) {
    const images = turn.prompt.filter(({ type }) => type === 'image');
    const each = images.map(({ mimeType, data }) => `${mimeType}, ${Buffer.from(data, 'base64').length} bytes`);
    await turn.say(`Images: ${each.join('; ') || 'none'}.`);
  },

  async context(turn, used, size, cost) {
    await turn.update({
      sessionUpdate: 'usage_update',
      used: number(used, 50_000),
      size: number(size, 200_000),
      ...(cost && { cost: { amount: number(cost), currency: 'USD' } }),
    });
  },

  async colours(turn, count, delay) {
    const toolCallId = await turn.startTool({ title: 'paint', kind: 'execute', rawInput: { command: 'paint' } });
    let printed = '';
    for (let i = 0, n = number(count, 4); i < n; i++) {
      const [name, code] = Object.entries(COLOURS)[i % 4];
      printed += `\x1b[${code}m${name}\x1b[0m line ${i + 1}\n`;
      await turn.update({ sessionUpdate: 'tool_call_update', toolCallId, content: output(printed) });
      await sleep(number(delay, 500), undefined, { signal: turn.signal });
    }
    await turn.endTool(toolCallId, {});
  },

  async todos(turn, count, delay) {
    for (let done = 0, length = number(count, 3); done <= length; done++) {
      const status = (i) => (i < done ? 'completed' : i === done ? 'in_progress' : 'pending');
      const entries = Array.from({ length }, (_, i) => ({
        content: `Task ${i + 1}`,
        priority: 'low',
        status: status(i),
      }));
      await turn.update({ sessionUpdate: 'plan', entries });
      if (done < length) await sleep(number(delay, 500), undefined, { signal: turn.signal });
    }
  },
};

const select = (id, category, currentValue, values) => {
  const options = values.map((value) => ({ value, name: value }));
  return { type: 'select', id, name: id, category, currentValue, options };
};
const configOptions = ({ model, depth }) => [
  select('model', 'model', model, ['small', 'large']),
  select('depth', 'thought_level', depth, ['low', 'high']),
];

function serve(stateDir, rich, script) {
  const sessions = new Map();
  const pending = new Map();
  let clientWrites = false;
  let sent = 0;
  let nextId = 1;

  async function send(message) {
    const flushed = process.stdout.write(JSON.stringify({ jsonrpc: '2.0', ...message }) + '\n');
    if (!flushed) await once(process.stdout, 'drain');
    else if (++sent % 100 === 0) await yieldToIo(); // lets session/cancel in
  }
  const notify = (sessionId, update) => send({ method: 'session/update', params: { sessionId, update } });
  const request = (method, params) =>
    new Promise((resolve, reject) => {
      const id = nextId++;
      pending.set(id, { resolve, reject });
      send({ id, method, params }).catch(reject);
    });
  const transcript = (sessionId) => path.join(stateDir, `${path.basename(sessionId)}.ndjson`);
  /** After the answer that opens the session, as real agents do. */
  const listCommands = (sessionId) =>
    rich &&
    setImmediate(notify, sessionId, { sessionUpdate: 'available_commands_update', availableCommands: COMMANDS });

  const methods = {
    initialize({ clientCapabilities }) {
      clientWrites = clientCapabilities?.fs?.writeTextFile === true;
      return {
        protocolVersion: 1,
        agentInfo: { name: 'load-agent', title: 'Load Agent', version: '1.0.0' },
        agentCapabilities: {
          loadSession: Boolean(stateDir),
          promptCapabilities: { image: rich },
          mcpCapabilities: { http: rich },
          ...(rich && { sessionCapabilities: { delete: {} } }),
        },
        authMethods: [],
      };
    },

    'session/new'({ cwd, mcpServers }) {
      const sessionId = randomUUID();
      const options = { model: 'small', depth: 'low' };
      sessions.set(sessionId, { cwd, mcpServers, options, turns: 0 });
      if (stateDir) fs.writeFileSync(transcript(sessionId), '');
      listCommands(sessionId);
      return { sessionId, ...(rich && { configOptions: configOptions(options) }) };
    },

    'session/set_config_option'({ sessionId, configId, value }) {
      // Another model begins at its own effort.
      const options = Object.assign(sessions.get(sessionId).options, { depth: 'low', [configId]: value });
      return { configOptions: configOptions(options) };
    },

    async 'session/load'({ sessionId, cwd }) {
      if (!stateDir || !fs.existsSync(transcript(sessionId))) throw rpcError(-32002, 'Unknown session');
      const updates = fs
        .readFileSync(transcript(sessionId), 'utf8')
        .split('\n')
        .filter(Boolean)
        .map((line) => JSON.parse(line));
      sessions.set(sessionId, { cwd, turns: updates.filter((u) => u.sessionUpdate === 'user_message_chunk').length });
      for (const update of updates) await notify(sessionId, update);
      listCommands(sessionId);
      return {};
    },

    'session/delete'({ sessionId }) {
      sessions.delete(sessionId);
      if (stateDir) fs.rmSync(transcript(sessionId), { force: true });
      return {};
    },

    'session/cancel'({ sessionId }) {
      sessions.get(sessionId)?.abort?.abort();
    },

    async 'session/prompt'({ sessionId, prompt }) {
      const session = sessions.get(sessionId);
      if (!session) throw rpcError(-32002, 'Unknown session');
      const line = prompt.findLast((block) => block.type === 'text')?.text ?? '';
      const [name, ...args] = line.trim().split(/\s+/);
      const turnNumber = ++session.turns;
      const tag = args.at(-1)?.startsWith('#') ? args.pop().slice(1) : turnNumber;
      const { signal } = (session.abort = new AbortController());
      const history = [{ sessionUpdate: 'user_message_chunk', content: text(line) }];
      let toolCount = 0;

      const update = (value) => {
        signal.throwIfAborted();
        if (stateDir) history.push(value);
        return notify(sessionId, value);
      };
      const turn = {
        session,
        cwd: session.cwd,
        number: turnNumber,
        prompt,
        signal,
        clientWrites,
        update,
        request: (method, params) => request(method, { sessionId, ...params }),
        say: (value) => update({ sessionUpdate: 'agent_message_chunk', content: text(value) }),
        async startTool(fields) {
          const toolCallId = `call-${turnNumber}-${++toolCount}`;
          await update({ sessionUpdate: 'tool_call', toolCallId, status: 'in_progress', ...fields });
          return toolCallId;
        },
        endTool: (toolCallId, fields) =>
          update({ sessionUpdate: 'tool_call_update', toolCallId, status: 'completed', ...fields }),
      };

      try {
        if (script) fs.appendFileSync(`${script}.prompts`, `${JSON.stringify(prompt.map((block) => block.text))}\n`);
        if (script && fs.existsSync(script)) {
          const steps = fs.readFileSync(script, 'utf8').split('\n');
          for (const [step, ...words] of steps.map((each) => each.split(' '))) await scenarios[step](turn, ...words);
        } else if (Object.hasOwn(scenarios, name)) await scenarios[name](turn, ...args);
        else if (rich && COMMANDS.some((command) => name === `/${command.name}`))
          await turn.say(`Ran the command ${[name.slice(1), ...args].join(' ')}.`);
        else await turn.say(`Scenarios: ${Object.keys(scenarios).join(', ')}.`);
        await turn.say(`\n\nLOAD-DONE ${tag}\n`);
        return { stopReason: 'end_turn' };
      } catch (error) {
        if (signal.aborted) return { stopReason: 'cancelled' };
        throw error;
      } finally {
        if (stateDir) fs.appendFileSync(transcript(sessionId), history.map((u) => JSON.stringify(u) + '\n').join(''));
      }
    },
  };

  async function receive(line) {
    let message;
    try {
      message = JSON.parse(line);
    } catch {
      return send({ id: null, error: { code: -32700, message: 'Parse error' } });
    }
    const { id, method, params, result, error } = message ?? {};
    if (method === undefined) {
      if (error) pending.get(id)?.reject(new Error(error.message));
      else pending.get(id)?.resolve(result);
      pending.delete(id);
      return;
    }
    try {
      if (!Object.hasOwn(methods, method)) throw rpcError(-32601, `Method not found: ${method}`);
      const value = await methods[method](params ?? {});
      if (id !== undefined) await send({ id, result: value ?? null });
    } catch (failure) {
      if (id !== undefined) await send({ id, error: { code: failure.rpcCode ?? -32603, message: failure.message } });
    }
  }

  if (stateDir) fs.mkdirSync(stateDir, { recursive: true });
  process.stdout.on('error', () => process.exit(0));
  createInterface({ input: process.stdin })
    .on('line', (line) => line.trim() && receive(line))
    .on('close', () => process.exit(0));
}

if (process.argv[1] && fs.realpathSync(process.argv[1]) === fileURLToPath(import.meta.url)) {
  const valueOf = (flag) => (process.argv.includes(flag) ? process.argv[process.argv.indexOf(flag) + 1] : undefined);
  serve(valueOf('--state'), process.argv.includes('--rich'), valueOf('--script'));
}
