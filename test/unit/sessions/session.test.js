import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { toMarkdown } from '../../../src/sessions/export';
import { asked, createWindow, echoed, rows } from '../../support/window.mjs';

describe('turns', () => {
  it('save unsaved files first, and that is not the session’s work', async () => {
    const { project, start } = createWindow({ file: 'old\n' });
    project.unsaved.set(project.path('file'), Buffer.from('typed\n'));
    const session = await start();
    await session.send('edit file');
    expect(project.read('file')).toMatch(/first line[^]*typed[^]*last line/);
    await session.review.undo();
    expect(project.read('file')).toBe('typed\n');
  });

  it('tell the agent once what the user undid, ahead of the unchanged prompt', async () => {
    const session = await createWindow().start();
    await session.send('write a.txt text');
    await session.review.undo();
    const prompt = 'echo `x` $(y) "z"';
    expect(echoed(await session.send(prompt))).toEqual([expect.stringMatching(/undid[^]*- a\.txt/), prompt]);
    expect(echoed(await session.send('echo'))).toEqual(['echo']);
  });

  it('of one session run in order', async () => {
    const session = await createWindow().start();
    const results = await Promise.all([session.send('stream 5 #one'), session.send('stream 5 #two')]);
    expect(results.map(({ text }) => text.trim().split(' ').at(-1))).toEqual(['one', 'two']);
  });

  it('of two sessions in one folder do not overlap, and a waiting one can be stopped', async () => {
    const window = createWindow();
    const { start } = window;
    const [first, second] = [await start({ mode: 'ask' }), await start()];
    const running = first.send('edit a');
    const { request } = await asked(first);
    const stopped = second.send('write never text');
    await expect.poll(() => second.phase).toBe('queued');
    expect(window.sessions.ahead(second)).toEqual({ id: first.id, title: 'edit a' });
    await second.stop();
    expect(await stopped).toMatchObject({ status: 'stopped', answered: false });

    const waiting = second.send('write b text');
    await expect.poll(() => second.phase).toBe('queued');
    await first.gate.decide(request.id, { allow: true });
    await Promise.all([running, waiting]);
    const names = async (session) => (await session.changes.list()).map(({ path }) => path.at(-1));
    expect([await names(first), await names(second)]).toEqual([['a'], ['b']]);
  });

  it('that the agent starts are recorded too', async () => {
    const session = await createWindow().start();
    await session.send('wake 300');
    await expect.poll(() => rows(session, 'end').length, { timeout: 20_000 }).toBe(2);
    expect(rows(session, 'prompt')).toHaveLength(1);
  });

  it('fail visibly when the CLI exits, and the next prompt starts it again', async () => {
    const session = await createWindow().start({ profile: 'resuming' });
    const { status, error } = await session.send('crash');
    expect([status, error.kind]).toEqual(['failed', 'crashed']);
    expect(error.message).toMatch(/3[^]*simulated crash/);
    expect(rows(session, 'tool')).toMatchObject([{ status: 'cancelled' }]);
    expect(echoed(await session.send('echo'))).toEqual(['echo']);
  });

  it.each([
    [{ comand: ['x'] }, 'bad-profile', /Profile "bad": "comand" is not a field/],
    [{ mode: 'yolo' }, 'bad-profile', /"mode" must be one of "ask", "edit", "plan", "auto"/],
    [{ command: 'agent --acp' }, 'bad-profile', /"command" must be an array/],
    [{ provider: { apiKey: 'sk-in-the-clear' } }, 'bad-profile', /"provider.apiKey" must be \{ "env"/],
    [{ env: { KEY: { env: 'UNSET' } } }, 'bad-profile', /"env.KEY" names the variable UNSET/],
    [{ env: { KEY: { secret: 'docs' } } }, 'bad-profile', /the secret "docs", which is not set/],
    [{ command: ['/no/such/agent'] }, 'not-installed', /\/no\/such\/agent/],
  ])('fail with the cause for the profile %j, and leave other profiles working', async (bad, kind, message) => {
    const session = await createWindow({}, { bad }).start({ profile: 'bad' });
    const result = await session.send('echo');
    expect(result).toMatchObject({ status: 'failed', answered: false, error: { kind } });
    expect(result.error.message).toMatch(message);
    session.configure({ profile: 'load' });
    expect(echoed(await session.send('echo'))).toEqual(['echo']);
  });

  it('start nothing in an untrusted workspace', async () => {
    const window = createWindow();
    window.trusted = false;
    const session = await window.start();
    expect((await session.send('write file text')).error.kind).toBe('untrusted');
    expect(session.hasProcess).toBe(false);
  });
});

describe('the journal', () => {
  it('gives the same transcript after a reload, and the pending changes are back', async () => {
    const window = createWindow();
    const session = await window.start({ profile: 'resuming' });
    for (const prompt of ['stream 500', 'tools 20', 'edit file']) await session.send(prompt);
    session.rename('Renamed');
    const [again] = (await window.reload()).list();
    expect([again.id, again.title]).toEqual([session.id, 'Renamed']);
    expect(again.journal.transcript.items).toEqual(session.journal.transcript.items);
    expect(await again.changes.list()).toHaveLength(1);
    expect(echoed(await again.send('echo'))).toEqual(['echo']);
  });

  it('briefs a harness that cannot resume', async () => {
    const window = createWindow();
    await (await window.start()).send('stream 3 #earlier');
    const [session] = (await window.reload()).list();
    const [brief, prompt] = echoed(await session.send('echo'));
    expect(brief).toMatch(/User: stream 3[^]*Assistant: [^]*LOAD-DONE earlier/);
    expect([prompt, rows(session, 'notice').length]).toEqual(['echo', 1]);
  });

  it('marks a turn that a closing window cut off', async () => {
    const window = createWindow();
    const session = await window.start({ mode: 'ask' });
    void session.send('edit file');
    await asked(session);
    const [again] = (await window.reload()).list();
    expect(rows(again, 'end')).toMatchObject([{ cut: true }]);
    expect(rows(again, 'approval')).toMatchObject([{ outcome: 'withdrawn' }]);
  });

  it('opens after a kill in the middle of a line, and closes the turn', async () => {
    const window = createWindow();
    const session = await window.start();
    await session.send('stream 3');
    await window.sessions.shutDown();
    const cut = JSON.stringify({ type: 'turn-start', turn: 'cut', at: 1, profile: 'load', prompt: 'lost?' });
    fs.appendFileSync(join(session.dir, 'journal.jsonl'), `${cut}\n{"type":"text","id":"1","del`);
    fs.rmSync(join(session.dir, 'summary.json'));
    const [again] = (await window.open()).list();
    await expect.poll(() => rows(again, 'end').map((end) => end.cut)).toEqual([undefined, true]);
    const [last] = (await window.reload()).list();
    expect(last.journal.transcript.items).toEqual(again.journal.transcript.items);
  });

  it('from a newer version is refused and left as it is', async () => {
    const window = createWindow();
    const session = await window.start();
    session.persist();
    const [file, text] = [join(session.dir, 'journal.jsonl'), '{"format":"hitch-journal","version":99}\n'];
    fs.writeFileSync(file, text);
    const [again] = (await window.reload()).list();
    expect(() => again.journal).toThrow(/newer version of Hitch/);
    expect(fs.readFileSync(file, 'utf8')).toBe(text);
  });

  it('holds the start of a large output, and a file holds all of it', async () => {
    const session = await createWindow().start();
    await session.send('bigout 2');
    const [{ output, outputFile }] = rows(session, 'tool');
    const whole = fs.readFileSync(join(session.dir, 'outputs', outputFile.file), 'utf8');
    expect([whole.length, outputFile.bytes, whole.startsWith(output)]).toEqual([2 ** 21, 2 ** 21, true]);
    expect(fs.statSync(join(session.dir, 'journal.jsonl')).size).toBeLessThan(25_000);
  });

  it('masks a secret that arrives in pieces, also in onText and the export', async () => {
    // The load agent streams these words in slices of 20 characters.
    const secret = 'reads each **token** once and keeps a small';
    const window = createWindow({}, { keyed: { env: { KEY: { env: 'MINE' } } } });
    window.env.MINE = secret;
    const session = await window.start({ profile: 'keyed' });
    let streamed = '';
    session.text.on((delta) => (streamed += delta));
    const { text } = await session.send('paced 8 20');
    expect(streamed).toBe(text);
    for (const shown of [text, toMarkdown(session.journal.transcript)]) expect(shown).toContain('parser [redacted] `c');
    expect(fs.readFileSync(join(session.dir, 'journal.jsonl'), 'utf8')).not.toContain('**token**');
  });

  it('masks a stored secret in the very first prompt, however slow the secret storage is', async () => {
    const window = createWindow({}, { keyed: { env: { KEY: { secret: 'mine' } } } });
    window.secret = () => new Promise((resolve) => setTimeout(resolve, 500, 'the-stored-value'));
    const session = await window.start({ profile: 'keyed' });
    await session.send('echo the-stored-value');
    expect(rows(session, 'prompt')).toMatchObject([{ text: 'echo [redacted]' }]);
    expect(fs.readFileSync(join(session.dir, 'journal.jsonl'), 'utf8')).not.toContain('the-stored-value');
  });
});

describe('sessions', () => {
  it('of another workspace are not listed, and a draft leaves nothing', async () => {
    const window = createWindow({ '../other/file': '' });
    const [draft, used] = [await window.start(), await window.start()];
    await used.send('echo');
    expect(fs.existsSync(draft.dir)).toBe(false);
    const sessions = await window.reload();
    expect(sessions.list().map(({ id }) => id)).toEqual([used.id]);
    await sessions.load([window.project.path('../other')]);
    expect(sessions.list()).toEqual([]);
  });

  it('are deleted without touching a file', async () => {
    const window = createWindow();
    const session = await window.start();
    await session.send('write file text');
    await window.sessions.delete(session);
    expect([fs.existsSync(session.dir), window.project.read('file')]).toEqual([false, 'text\n']);
    expect((await window.reload()).list()).toEqual([]);
  });
});
