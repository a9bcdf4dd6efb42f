// What becomes of a conversation on a full disk, in a damaged file, and between two windows.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, it, vi } from 'vitest';
import { Redactor } from '../../../src/core/redact';
import { Journal, journalPath } from '../../../src/sessions/journal';
import { isStale, readSummary } from '../../../src/sessions/summary';
import { outputPath } from '../../../src/sessions/output-file';
import { disk } from '../../support/full-disk.mjs';
import { createProject, readTree } from '../../support/project.mjs';
import { asked, createWindow, echoed, rows } from '../../support/window.mjs';

vi.mock('node:fs', async (real) => (await import('../../support/full-disk.mjs')).fillable(real));
afterEach(() => void (disk.full = undefined));

const SOON = { timeout: 20_000 };
const itemsOf = (session) => session.journal.transcript.items;
const notices = (session) => rows(session, 'notice').map(({ text }) => text);
const change = (file, edit) => fs.writeFileSync(file, edit(fs.readFileSync(file, 'utf8')));
const openJournal = (dir) => new Journal(dir, new Redactor(), { warn() {}, error() {} });

describe('a full disk', () => {
  it('at any byte of a write loses no record and doubles none', () => {
    const { base } = createProject();
    for (let room = 0; room < 260; room++) {
      const dir = join(base, `${room}`);
      const journal = openJournal(dir);
      Object.assign(disk, { full: /journal/, room });
      journal.stream({ type: 'turn-start', turn: 't', at: 1, profile: 'p', prompt: 'é' });
      for (const id of 'aba') journal.stream({ type: 'text', id, delta: '😀' });
      journal.flush();
      journal.add({ type: 'text', id: 'a', delta: '😀' });
      disk.full = undefined;
      if (room % 2) journal.refresh();
      journal.flush();
      const { items } = journal.transcript;
      expect(items.map(({ text }) => text.slice(0, 33))).toEqual([
        ...['é', '😀😀😀', '😀'],
        ...['This conversation cannot be saved', 'All of this conversation is saved'],
      ]);
      expect(openJournal(dir).transcript.items, `with room for ${room} bytes`).toEqual(items);
    }
  });

  it('during a turn is said, and all is saved by itself once there is room', async () => {
    const window = createWindow();
    const session = await window.start();
    Object.assign(disk, { full: /journal|outputs/, room: 20_000 });
    expect((await session.send('bigout 1')).status).toBe('completed');
    expect(notices(session).join()).toMatch(/output cannot be saved \(ENOSPC/);
    expect(notices(session).join()).toMatch(/conversation cannot be saved \(ENOSPC/);
    disk.full = undefined;
    const file = outputPath(session.dir, rows(session, 'tool')[0].outputFile.file);
    await expect.poll(() => [fs.statSync(file).size, notices(session).length], SOON).toEqual([2 ** 20, 3]);
    expect(fs.readFileSync(file, 'utf8')).toMatch(/^(line \d{8} .{65}\n)+line \d{8} ou$/);
    expect(itemsOf((await window.open()).get(session.id))).toEqual(itemsOf(session));
  });
});

describe('a damaged journal', () => {
  async function reopened(edit) {
    const window = createWindow();
    const session = await window.start({ profile: 'resuming' });
    for (const prompt of ['say first', 'write file text']) await session.send(prompt);
    await window.sessions.shutDown();
    change(journalPath(session.dir), edit);
    return { window, session: (await window.open()).get(session.id) };
  }

  it.each([
    ['its first record', (text) => text.replace('{"type":"created"', '\0\0')],
    ['the start of a turn', (text) => text.replace('{"type":"turn-start"', '\0\0')],
    ['the end of a turn', (text) => text.replace('{"type":"turn-end"', '\0\0')],
    ['a field', (text) => text.replace('"settings":{', '"set":{')],
    ['a line that is no record', (text) => `${text}{"type":"tool-start"}\n`],
  ])('that has lost %s shows the rest, says so once, and goes on', async (_, edit) => {
    const { window, session } = await reopened(edit);
    expect(rows(session, 'text').map(({ text }) => text.split('\n')[0])).toEqual(['first', 'The file is written.']);
    expect(rows(session, 'end')).toHaveLength(2);
    expect(await session.changes.list()).toHaveLength(1);
    session.configure({ profile: 'resuming' });
    expect((await session.send('echo')).status).toBe('completed');
    const again = (await window.reload()).get(session.id);
    expect(itemsOf(again)).toEqual(itemsOf(session));
    expect(notices(again)).toEqual([expect.stringMatching(/^1 line of this conversation's file could not be read/)]);
  });

  it('with a torn last line says so, and closes the turn', async () => {
    const { session } = await reopened((text) => text.slice(0, -20));
    await expect.poll(() => rows(session, 'end').map(({ cut }) => cut), SOON).toEqual([undefined, true]);
    expect(notices(session)).toEqual([expect.stringContaining('cut the last line')]);
    await expect.poll(() => session.summary.cut, SOON).toBe(true);
  });

  it('that lacks only its last newline has lost nothing', async () => {
    const { window, session } = await reopened((text) => text.slice(0, -1));
    await expect.poll(() => session.phase, SOON).toBe('idle');
    expect([rows(session, 'end').map(({ cut }) => cut), notices(session)]).toEqual([[undefined, undefined], []]);
    expect(itemsOf((await window.reload()).get(session.id))).toEqual(itemsOf(session));
  });

  it.each([
    ['deleted', (dir) => fs.rmSync(dir, { recursive: true })],
    ['cut short', (dir) => fs.truncateSync(journalPath(dir), 300)],
  ])('that is %s under an open session is saved again', async (_, harm) => {
    const window = createWindow();
    const session = await window.start();
    await session.send('say first');
    harm(session.dir);
    await session.send('say second');
    const again = (await window.reload()).get(session.id);
    expect([again.title, itemsOf(again)]).toEqual(['say first', itemsOf(session)]);
    expect(notices(again)).toEqual([expect.stringContaining('saved it again')]);
  });
});

describe('the list of sessions', () => {
  it('has one from a newer version, also without a summary, and leaves it as it is', async () => {
    const window = createWindow();
    const { dir, id } = await window.start().then((session) => (session.persist(), session));
    await window.sessions.shutDown();
    fs.writeFileSync(journalPath(dir), '{"format":"hitch-journal","version":2}\n');
    fs.rmSync(join(dir, 'summary.json'));
    const stored = readTree(dir);
    const sessions = await window.open();
    await sessions.load([window.project.root]);
    expect(sessions.list()).toMatchObject([{ id }]);
    expect(sessions.problems.get(sessions.get(id))).toMatch(/newer version of Hitch\. Update/);
    expect(readTree(dir)).toEqual(stored);
  });

  it('has a title that another window gave in the middle of a turn, and a fresh summary after it', async () => {
    const window = createWindow();
    const session = await window.start();
    const turn = session.send('child 60');
    await expect.poll(() => session.phase, SOON).toBe('working');
    session.rename('Renamed');
    expect((await window.open()).get(session.id).title).toBe('Renamed');
    await Promise.all([session.stop(), turn]);
    const summary = readSummary(session.dir);
    expect([summary.title, summary.last, isStale(session.dir, summary)]).toEqual(['Renamed', 'stopped', false]);
  });

  it('does not trust a summary that a kill has left behind its journal', async () => {
    const window = createWindow();
    const session = await window.start();
    await session.send('say first');
    await window.sessions.shutDown();
    const records = [
      { type: 'title', title: 'Newer' },
      { type: 'turn-start', turn: 'cut', at: 1, profile: 'load' },
    ];
    fs.appendFileSync(journalPath(session.dir), records.map((each) => `${JSON.stringify(each)}\n`).join(''));
    const [again] = (await window.open()).list();
    await expect.poll(() => again.summary, SOON).toMatchObject({ title: 'Newer', last: 'stopped' });
  });
});

describe('two windows', () => {
  async function two(settings) {
    const window = createWindow();
    const here = await window.start({ profile: 'resuming', ...settings });
    await here.send('say first');
    const [first, second] = [window.sessions, await window.open()];
    const focus = (sessions) => sessions.load([window.project.root]);
    return { window, first, second, here, there: second.get(here.id), focus };
  }

  it('take turns in one session, and each agent knows of the other’s', async () => {
    const { here, there, first, focus } = await two();
    await there.send('say second');
    there.rename('Renamed');
    await focus(first);
    expect(here.title).toBe('Renamed');
    expect((await here.send('say third')).text).toContain('LOAD-DONE 3');
    there.refresh();
    expect(itemsOf(there)).toEqual(itemsOf(here));
  });

  it('do not close or delete a turn that the other is running', async () => {
    const { here, there, second, focus } = await two({ mode: 'ask' });
    const turn = here.send('edit file');
    const { request } = await asked(here);
    await focus(second);
    await expect.poll(() => there.phase, SOON).toBe('queued');
    await expect(second.delete(there)).rejects.toThrow(/at work in another window/);
    await here.gate.decide(request.id, { allow: true });
    expect((await turn).status).toBe('completed');
    await expect.poll(() => itemsOf(there), SOON).toEqual(itemsOf(here));
    expect(rows(there, 'end').map(({ cut }) => cut)).toEqual([undefined, undefined]);
  });

  it('keep both of their queued messages', async () => {
    const { here, there } = await two();
    there.queue.add({ text: 'one' });
    here.queue.add({ text: 'two' });
    there.queue.add({ text: 'three' });
    expect(there.journal.transcript.queue.map(({ text }) => text)).toEqual(['one', 'two', 'three']);
    expect(echoed(await there.send('echo'))).toEqual(['echo']);
  });

  it('drop a session that the other has deleted, and end its agent', async () => {
    const { here, there, first, second, focus } = await two();
    await second.delete(there);
    await focus(first);
    expect([first.list(), here.hasProcess, fs.existsSync(here.dir)]).toEqual([[], false, false]);
  });
});
