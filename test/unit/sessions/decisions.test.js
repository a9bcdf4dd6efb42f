// What the user can say to an approval besides yes and no.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { fork as forkOf } from '../../../src/sessions/fork';
import { grantFor } from '../../../src/sessions/policy';
import { createProject } from '../../support/project.mjs';
import { asked, createWindow, rows, told } from '../../support/window.mjs';

const ALWAYS = { allow: true, always: true };

async function started(files = { file: 'old\n' }) {
  const window = createWindow(files, { other: {} });
  return { window, project: window.project, session: await window.start({ mode: 'ask' }) };
}

/** Fails unless the prompt asks. `meanwhile` runs while it waits. */
async function answer(session, prompt, decision, meanwhile) {
  const result = session.send(prompt);
  const { request } = await asked(session);
  meanwhile?.();
  const outcome = await session.gate.decide(request.id, decision);
  return { ...(await result), request, outcome };
}

/** Rejects whatever is asked. */
async function asks(session, prompt) {
  let wasAsked = false;
  session.approver = async () => !(wasAsked = true);
  await session.send(prompt);
  session.approver = undefined;
  return wasAsked;
}

describe('"Allow for this session"', () => {
  it('covers exactly that command, in that session, also after a reload, and writes nothing', async () => {
    const { window, project, session } = await started();
    project.commit();
    const tree = project.tree({ git: true });
    const { request } = await answer(session, 'run npm test', ALWAYS);
    expect([request.scope, rows(session, 'approval')[0].remark]).toEqual(['exactly this command', { always: true }]);
    const [again] = (await window.reload()).list();
    expect((await again.send('run npm test')).text).toContain('was allowed');
    for (const prompt of ['run npm test && ls', 'run npm', 'edit file']) expect(await asks(again, prompt)).toBe(true);
    expect(await asks(await forkOf(window.sessions, again), 'run npm test')).toBe(true);
    expect(project.tree({ git: true })).toEqual(tree);
  });

  it('covers edits in the workspace, which are still reviewed, but not .git or commands', async () => {
    const { session } = await started();
    await answer(session, 'edit file', ALWAYS);
    expect(await asks(session, 'edit other')).toBe(false);
    expect(await session.changes.list()).toHaveLength(2);
    for (const prompt of ['edit .git/config', 'run ls']) expect(await asks(session, prompt)).toBe(true);
  });

  it.each([
    ['mode', { profile: 'load', mode: 'plan' }],
    ['profile', { profile: 'other', mode: 'ask' }],
  ])('ends with a change of %s', async (_, settings) => {
    const { session } = await started();
    const { settings: first } = session;
    await answer(session, 'run ls', ALWAYS);
    session.configure({ ...first });
    expect(await asks(session, 'run ls')).toBe(false);
    session.configure(settings);
    session.configure(first);
    expect(await asks(session, 'run ls')).toBe(true);
  });

  it('grants nothing if the edit turns out stale', async () => {
    const { project, session } = await started();
    expect((await answer(session, 'edit file', ALWAYS, () => project.write('file', 'mine\n'))).outcome).toBe('stale');
    expect(await asks(session, 'edit file')).toBe(true);
  });

  it('says all that it covers, and is not offered for a request that shows nothing', () => {
    const { root, path } = createProject();
    const edits = (...names) => ({ kind: 'edit', edits: names.map((name) => ({ path: path(name) })) });
    const scope = (action) => grantFor(action, [root])?.scope;
    expect(scope(edits('../out'))).toBe('edits of the same files');
    expect(scope(edits('in', '../out'))).toBe('edits in the workspace and of the same files outside it');
    const blank = [edits(), { kind: 'other', title: 'Tool' }, { kind: 'command', command: '' }, { kind: 'plan' }];
    expect(blank.map(scope)).toEqual([undefined, undefined, undefined, undefined]);
  });
});

describe('a reason for a rejection', () => {
  it('goes with the next prompt where the protocol has no room for it, also after a reload', async () => {
    const { window, session } = await started();
    await answer(session, 'run make', { allow: false, reason: ' Use npm \n' });
    expect(rows(session, 'approval')).toMatchObject([{ outcome: 'rejected', remark: { reason: 'Use npm' } }]);
    expect(rows(session, 'notice')[0].text).toContain('before the next prompt');
    const [again] = (await window.reload()).list();
    expect(await told(again)).toContain('rejected your request (make) and said: Use npm');
    expect(await told(again)).toBe('');
  });

  it('is in the error of a write that was refused', async () => {
    const { project, session } = await started();
    expect((await answer(session, 'put file new', { allow: false, reason: 'Not now' })).text).toContain('Not now');
    expect(project.read('file')).toBe('old\n');
  });
});

describe('an edit that the user changes', () => {
  it('is written as changed, can be undone, and the agent is told', async () => {
    const { project, session } = await started();
    await answer(session, 'put file new', { allow: true, content: 'mine\r\n' });
    expect([project.read('file'), rows(session, 'approval')[0].remark]).toEqual(['mine\r\n', { amended: true }]);
    expect(await told(session)).toContain('changed your edit of file');
    await session.review.undo();
    expect(project.read('file')).toBe('old\n');
  });

  it('may be emptied, and counts as unchanged if it is the proposal', async () => {
    const { project, session } = await started();
    await answer(session, 'put file new', { allow: true, content: 'new\n' });
    expect([project.read('file'), await told(session)]).toEqual(['new\n', '']);
    await answer(session, 'put file newer', { allow: true, content: '' });
    expect(project.read('file')).toBe('');
  });

  it('is not written over a file that has changed meanwhile', async () => {
    const { project, session } = await started();
    const change = () => project.write('file', 'by hand\n');
    expect((await answer(session, 'put file new', { allow: true, content: 'mine\n' }, change)).outcome).toBe('stale');
    const note = await told(session);
    expect([project.read('file'), note]).toEqual(['by hand\n', expect.stringContaining('was not applied')]);
    expect(note).not.toContain('before allowing it');
  });

  it('is neither reported nor granted if the turn is stopped at that moment', async () => {
    const { project, session } = await started();
    void session.send('put file new');
    const { request } = await asked(session);
    const [outcome] = await Promise.all([session.gate.decide(request.id, { ...ALWAYS, content: 'x' }), session.stop()]);
    expect([outcome, project.read('file'), await told(session)]).toEqual(['withdrawn', 'old\n', '']);
    expect(readFileSync(join(session.dir, 'journal.jsonl'), 'utf8')).not.toContain('"grants"');
  });

  it('is refused where the agent writes by itself, and the approval stays open', async () => {
    const { session } = await started();
    void session.send('edit file');
    const { request } = await asked(session);
    await expect(session.gate.decide(request.id, { allow: true, content: 'x' })).rejects.toThrow('cannot be changed');
    expect(await session.gate.decide(request.id, { allow: false, content: 'x' })).toBe('rejected');
  });
});
