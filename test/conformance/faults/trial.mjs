// One workspace and one session, whose host or harness is killed again and again. Each kill is checked in full.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { fileURLToPath } from 'node:url';
import { applyPatch } from '../../../src/core/items';
import { forkHost } from '../../support/host.mjs';
import { eventually, family, survivors, workingIn } from '../../support/processes.mjs';
import { numbered } from '../../support/project.mjs';
import { tools } from '../../support/tools.mjs';

const WORK = fileURLToPath(new URL('work.mjs', import.meta.url));
const CLEAN = { conflicts: [], failed: [] };
const WAIT_MS = 60_000;

export const FILES = {
  '.gitignore': 'ignored.txt\n',
  'ignored.txt': 'never touched\n',
  'crlf.txt': `\xef\xbb\xbf${numbered(9).replaceAll('\n', '\r\n')}`,
  'latin.txt': 'caf\xe9\n',
  'logo.bin': '\x00\x01\xff',
  'run.sh': 'true\n',
  'gone.txt': 'no newline',
  'mine.txt': 'my own\n',
  ...Object.fromEntries(Array.from({ length: 30 }, (_, i) => [`src/${i}.txt`, numbered(i + 1)])),
};

/** What must still be true of a row, given that more may have come for it. */
function lasting(item) {
  if (item.kind === 'text' || item.kind === 'thinking') return { ...item, text: undefined };
  if (item.kind === 'tool' && item.status === 'running') return { kind: 'tool' };
  return item.kind === 'approval' && !item.outcome ? { kind: 'approval', request: item.request } : item;
}

const plain = (value) => JSON.parse(JSON.stringify(value));

export class Trial {
  round = 0;
  /** How long a turn and an Undo took when they last got to their end. */
  took = { turn: 0, undo: 0 };

  /** @param harness absent for the load agent @param count adds to one of the run's figures */
  constructor({ expect, random, count, bundle, sandbox, project, model, harness, profile }) {
    Object.assign(this, { expect, random, count, bundle, sandbox, project, model, harness, profile });
    fs.copyFileSync(WORK, join(project.base, 'work.mjs'));
  }

  async open() {
    this.host = forkHost(this.bundle, this.sandbox);
    this.dir = await this.host.ask('open', { base: this.project.base, profile: this.profile });
  }

  /** The user edits a file by hand that the agent will change too, and sends a prompt. */
  prompt() {
    const { project, model, harness } = this;
    const round = ++this.round;
    project.write('crlf.txt', project.read('crlf.txt').replace(/line 5.*/, `line 5, by hand in round ${round}`));
    this.users = project.tree({ git: true });
    this.saved = undefined;
    const command = (job) => `node ../work.mjs ${job} ${round}`;
    if (!harness) {
      const steps = ['paced 20 200', command('daemon'), 'edit latin.txt', 'tools 5', command('edit'), 'bigout 0.1'];
      project.write('../script', [...steps, 'paced 40 150', 'write new.txt text'].join('\n'));
      return this.host.ask('send', `Round ${round}.`);
    }
    const { shell, write } = tools[harness];
    // Gemini CLI cuts off a model that repeats itself.
    const talk = (step) => ({
      text: Array.from({ length: 20 }, (_, i) => `w${round}.${step}.${i} `).join(''),
      delayMs: 10,
    });
    model.script(`[round ${round}]`, [
      { ...talk(1), tool: shell(command('daemon')) },
      { ...talk(2), tool: write(project.path(`new-${round}.txt`), 'text\n') },
      { ...talk(3), tool: shell(command('edit')) },
      talk(4),
    ]);
    return this.host.ask('send', `Work. [round ${round}]`);
  }

  async wholeTurn() {
    const start = performance.now();
    this.expect(await this.prompt()).toMatchObject({ status: 'completed' });
    this.took.turn = performance.now() - start;
    this.expect(this.project.exists('gone.txt'), 'the agent has done its work').toBe(false);
  }

  /** Waits for a random moment of the work, or for its end if that comes first. */
  async someTimeInto(kind, work) {
    const start = performance.now();
    let waiting = true;
    const ended = work.then(() => waiting && (this.took[kind] = performance.now() - start));
    await Promise.race([sleep(this.random() * this.took[kind]), ended]);
    waiting = false;
  }

  /** Starts a turn, during which the user saves a file of their own. */
  async intoTurn() {
    const turn = this.prompt();
    const saved = (this.saved = { text: `saved in round ${this.round}\n` });
    const save = () => (saved.done = this.host.ask('save', 'mine.txt', saved.text).then(() => (saved.noted = true)));
    const timer = setTimeout(save, (this.random() * this.took.turn) / 2);
    await this.someTimeInto('turn', turn);
    clearTimeout(timer);
    return { turn };
  }

  async killHarness() {
    // So that each start of it can be hit too.
    await this.host.ask('rest');
    const { turn } = await this.intoTurn();
    const pids = await eventually(
      async () => {
        const [started, own] = [await this.host.ask('started'), family(this.host.pid)];
        const pid = started.findLast((each) => own.includes(each));
        try {
          const members = pid && family(pid);
          return pid && process.kill(pid, 'SIGKILL') && members;
        } catch {
          // A look at the version, which has just ended.
          return false;
        }
      },
      'the harness to start',
      WAIT_MS,
    );
    const { status, error } = await turn;
    await this.saved.done;
    this.count(`kills of the harness, ${status === 'failed' ? 'in' : 'outside'} its work`);
    if (status === 'failed') this.expect(error.message).toMatch(/SIGKILL|exit code/);
    // It may have been started again for this turn.
    else await this.host.ask('rest');
    await this.noStrays(pids);
    this.expect(await this.host.ask('stored')).toEqual(this.shown());
    this.count('rows compared', this.shown().length);
  }

  /** Kills the host, and opens a new window. @param waitOut the dead window's locks, which takes ten seconds */
  async killHost(moment, waitOut = false) {
    const { expect, project } = this;
    const pids = family(this.host.pid);
    await this.host.kill();
    await this.noStrays(pids);
    const lines = fs.readFileSync(join(this.dir, 'journal.jsonl'), 'utf8');
    const cut = lines.lastIndexOf('{"type":"turn-start"') > lines.lastIndexOf('{"type":"turn-end"');
    this.count(`kills of the host, ${moment ?? (cut ? 'in a turn' : 'just before or after a turn')}`);
    const [shown, left] = [this.shown(), project.tree({ git: true })];
    if (waitOut) this.count('times that the locks were waited out');
    else this.ageLocks();
    await this.open();
    return async () => {
      await eventually(() => this.host.ask('settled'), 'the recovery', WAIT_MS);
      const items = await this.host.ask('stored');
      expect(items.slice(0, shown.length)).toMatchObject(plain(shown.map(lasting)));
      for (const [index, { text, output }] of shown.entries()) {
        if (text) expect(items[index].text.slice(0, text.length)).toBe(text);
        if (output && items[index].status === 'cancelled') expect(items[index].output).toContain(output);
      }
      this.count('rows compared', shown.length);
      if (cut) expect(items.findLast(({ kind }) => kind === 'end').cut).toBe(true);
      expect(
        items.filter(({ kind, status, outcome }) => status === 'running' || (kind === 'approval' && !outcome)),
      ).toEqual([]);
      expect(project.tree({ git: true }), 'opening changes no file').toEqual(left);
    };
  }

  /** All that differs from the user's files is listed, Undo gives those back, and Redo the agent's. */
  async review() {
    const { expect, project, host, saved } = this;
    const tree = () => project.tree({ git: true });
    const found = tree();
    const users = { ...this.users, 'mine.txt': found['mine.txt'] };
    if (saved?.noted) expect(project.read('mine.txt')).toBe(saved.text);
    const changed = Object.keys({ ...users, ...found }).filter((name) => users[name] !== found[name]);
    const pending = await host.ask('pending');
    // A save that the kill kept from the ledger is listed as nobody's, and Undo All must leave it.
    expect(pending.filter((name) => name !== 'mine.txt' || saved?.noted).sort()).toEqual(changed.sort());
    this.count('changed files reviewed', changed.length);

    const earlier = await host.ask('undos');
    await host.ask('undo', {});
    expect(tree()['mine.txt']).toBe(users['mine.txt']);
    const all = { unknown: true, files: changed.map(project.path) };
    expect(await host.ask('undo', all)).toMatchObject(CLEAN);
    expect(tree()).toEqual(users);
    for (const op of (await host.ask('undos')).filter((each) => !earlier.includes(each)).reverse()) {
      expect(await host.ask('redo', op)).toMatchObject(CLEAN);
    }
    expect(tree()).toEqual(found);
    const start = performance.now();
    expect(await host.ask('undo', all)).toMatchObject(CLEAN);
    if (changed.length > 30) this.took.undo = performance.now() - start;
    expect(tree()).toEqual(users);
    await host.ask('keep');
  }

  async close() {
    const pids = family(this.host.pid);
    await this.host.ask('close');
    await this.host.kill();
    await this.noStrays(pids);
  }

  async noStrays(pids) {
    const strays = () => [...survivors(pids), ...workingIn(this.project.base)];
    await this.expect.poll(strays, { timeout: 20_000, interval: 100, message: 'stray processes' }).toEqual([]);
    this.count('processes seen to end', pids.length);
  }

  /** The rows that a chat page would have had. */
  shown() {
    const lines = fs.readFileSync(join(this.project.base, 'shown.jsonl'), 'utf8').split('\n');
    let items = [];
    for (const line of lines) {
      let message;
      try {
        message = JSON.parse(line);
      } catch {
        // The kill came while it was being noted.
        continue;
      }
      items = message.items ?? items;
      for (const patch of message.patches ?? []) applyPatch(items, patch);
    }
    return items;
  }

  ageLocks() {
    const { storage } = this.project;
    for (const name of fs.readdirSync(storage, { recursive: true })) {
      if (name.endsWith('.lock')) fs.utimesSync(join(storage, name), 0, 0);
    }
  }
}
