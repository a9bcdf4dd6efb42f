// Random sequences of agent edits, hand edits, keeps, undos, redos and reloads, on real files and a real store.
import { chmodSync } from 'node:fs';
import * as fc from 'fast-check';
import { expect, it } from 'vitest';
import { deriveBaseline } from '../../../src/changes/baseline';
import { applyEdits, diffLines } from '../../../src/changes/line-diff';
import { splitLines, toBytes, toText } from '../../../src/changes/text';
import { createProject } from '../../support/project.mjs';

const SEED = Number(process.env.HITCH_SEED ?? 1);
const RUNS = Number(process.env.HITCH_RUNS ?? 1);
const NAMES = ['a', 'b', 'dir/c'];

const latin1 = (bytes) => Buffer.from(bytes).toString('latin1');
// Few distinct lines, so that diffs are ambiguous; and now and then any bytes at all.
const piece = fc.oneof(
  { weight: 12, arbitrary: fc.constantFrom('a\n', 'b\n', '}\n', '\n', 'c\r\n', 'caf\xe9\n', 'd', '\r') },
  { weight: 1, arbitrary: fc.uint8Array({ maxLength: 6 }).map(latin1) },
);
const start = fc.constantFrom('', '', '', '\xef\xbb\xbf', '\xff\xfe');
const text = fc.tuple(start, fc.array(piece, { maxLength: 14, size: 'max' })).map(([bom, all]) => bom + all.join(''));
const splice = fc.record({ at: fc.nat(20), remove: fc.nat(2), insert: fc.array(piece, { maxLength: 2 }) });
const name = fc.constantFrom(...NAMES);
const agentEdit = fc.oneof(
  { weight: 6, arbitrary: fc.record({ name, splices: fc.array(splice, { minLength: 1, maxLength: 3 }) }) },
  { weight: 1, arbitrary: fc.record({ name, content: fc.option(text, { freq: 2 }) }) },
  { weight: 1, arbitrary: fc.record({ name, mode: fc.constantFrom(0o600, 0o755) }) },
);
const target = { name, pick: fc.nat(5), what: fc.constantFrom('hunk', 'hunk', 'file', 'all') };
const STEPS = {
  turn: fc.record({ do: fc.constant('turn'), edits: fc.array(agentEdit, { minLength: 1, maxLength: 3 }) }),
  hand: fc.record({ do: fc.constant('hand'), name, at: fc.nat(20), replace: fc.boolean() }),
  keep: fc.record({ do: fc.constant('keep'), ...target }),
  undo: fc.record({ do: fc.constant('undo'), ...target, redo: fc.boolean() }),
  reload: fc.constant({ do: 'reload' }),
};
const scenario = (...kinds) =>
  fc.record({
    files: fc.record(Object.fromEntries(NAMES.map((file) => [file, text])), { requiredKeys: ['a'] }),
    steps: fc.array(fc.oneof(...kinds.map((kind) => STEPS[kind])), { minLength: 3, maxLength: 10 }),
  });

function spliced(content, splices) {
  const lines = splitLines(content);
  for (const { at, remove, insert } of splices) lines.splice(at % (lines.length + 1), remove, ...insert);
  return lines.join('');
}

function edit(project, { name, splices, content, mode }) {
  if (splices) project.write(name, spliced(project.exists(name) ? project.read(name) : '', splices));
  else if (typeof content === 'string') project.write(name, content);
  else if (project.exists(name)) return mode ? chmodSync(project.path(name), mode) : project.remove(name);
}

async function select(project, { name, pick, what }) {
  if (what === 'all') return {};
  const files = [project.path(name)];
  const { hunks } = await project.changes().file(files[0]);
  return what === 'hunk' && hunks.length > 0 ? { files, hunk: hunks[pick % hunks.length].parts } : { files };
}

const filesOf = (project) => Object.entries(project.tree()).filter(([path]) => !path.endsWith('/'));
const content = (bytes) => ({ bytes: Buffer.from(bytes, 'latin1'), mode: 0o644 });
const typedIn = (text) => text.match(/hand-\d+/g) ?? [];
const handLines = (project) => typedIn(JSON.stringify(project.tree()));
const textsOf = (project) => NAMES.map((file) => toText(project.exists(file) ? content(project.read(file)) : null));

/** The hand lines that a turn moved or rewrote, so that one hunk removes them and another may bring them in. */
function movedBetween(before, after) {
  return after.flatMap((now, i) => {
    const hunks = now && before[i] ? diffLines(now.lines, before[i].lines) : [];
    return hunks.flatMap(({ start, end }) => typedIn(latin1(toBytes({ ...now, lines: now.lines.slice(start, end) }))));
  });
}

/**
 * Every hand line is still on disk. Only where the agent has moved one can Undo take back half of the move: then the
 * other half still has the line, unless the user kept that half.
 */
async function expectSurvival(project, typed, moved) {
  const found = handLines(project);
  for (const line of typed.filter((line) => !found.includes(line))) {
    expect(moved.has(line), `hand edits survive: ${line}`).toBe(true);
    if (moved.get(line).kept) continue;
    const files = await Promise.all(NAMES.map((file) => project.changes().file(project.path(file))));
    const restores = ({ baseline }) => typedIn(latin1(baseline?.bytes ?? [])).includes(line);
    expect(
      files.some((file) => file.conflict || restores(file)),
      `${line} is pending`,
    ).toBe(true);
  }
}

/** Plays the steps, checking after each what must always hold. */
async function play(project, steps) {
  const turns = [];
  const moved = new Map();
  for (const [index, step] of steps.entries()) {
    const [before, typed, texts] = [filesOf(project), handLines(project), textsOf(project)];
    if (step.do === 'reload') project.reload();
    if (step.do === 'turn') {
      turns.push(await project.turn(() => step.edits.forEach((each) => edit(project, each))));
      for (const line of movedBetween(texts, textsOf(project))) moved.set(line, moved.get(line) ?? { kept: false });
    }
    if (step.do === 'hand') {
      edit(project, {
        name: step.name,
        splices: [{ at: step.at, remove: Number(step.replace), insert: [`hand-${index}\n`] }],
      });
    }
    if (step.do === 'keep') {
      await project.changes().keep(await select(project, step));
      expect(filesOf(project), 'Keep changes no file').toEqual(before);
      for (const move of moved.values()) move.kept = true;
    }
    if (step.do === 'undo') {
      const pending = await project.changes().list();
      const { failed, conflicts } = await project.changes().undo(await select(project, step), `op-${index}`);
      expect(failed).toEqual([]);
      await expectSurvival(project, typed, moved);
      for (const path of conflicts.map(project.name)) {
        expect(project.tree()[path], 'a conflict writes nothing').toBe(Object.fromEntries(before)[path]);
      }
      if (!step.redo) continue;
      expect(await project.changes().redo(`op-${index}`)).toMatchObject({ conflicts: [], failed: [] });
      expect(filesOf(project), 'Redo restores').toEqual(before);
      expect(await project.changes().list(), 'Redo restores the review').toEqual(pending);
    }
  }
  return { turns, moved };
}

function check(kinds, runs, after) {
  const property = fc.asyncProperty(scenario(...kinds), async ({ files, steps }) => {
    const project = createProject(files);
    const first = filesOf(project);
    await after(project, first, await play(project, steps));
    project.dispose();
  });
  return fc.assert(property, { seed: SEED, numRuns: runs * RUNS });
}

it('undoing everything gives the first bytes', { timeout: 120_000 * RUNS }, () =>
  check(['turn', 'turn', 'undo', 'reload'], 40, async (project, first) => {
    expect(await project.changes().undo()).toMatchObject({ conflicts: [], failed: [] });
    expect(filesOf(project)).toEqual(first);
  }),
);

it('rewinding everything gives the first bytes, whatever was kept', { timeout: 120_000 * RUNS }, () =>
  check(['turn', 'turn', 'keep', 'reload'], 30, async (project, first, { turns }) => {
    expect(await project.changes().undo({ turns, kept: true })).toMatchObject({ conflicts: [], failed: [] });
    expect(filesOf(project)).toEqual(first);
  }),
);

it('hand edits survive, or a conflict is reported', { timeout: 120_000 * RUNS }, () =>
  check(['turn', 'turn', 'hand', 'hand', 'keep', 'undo', 'undo', 'reload'], 50, async (project, _, { moved }) => {
    const typed = handLines(project);
    const { conflicts } = await project.changes().undo();
    await expectSurvival(project, typed, moved);
    expect((await project.changes().list()).map(({ path }) => path).sort()).toEqual(conflicts.sort());
  }),
);

it('any bytes come back from their lines', () =>
  fc.assert(
    fc.property(text, (bytes) => {
      const lines = toText(content(bytes));
      fc.pre(lines !== undefined);
      expect(toBytes(lines).toString('latin1')).toBe(bytes);
    }),
    { seed: SEED, numRuns: 1000 * RUNS },
  ));

it('a diff turns one text into the other', () =>
  fc.assert(
    fc.property(text.map(splitLines), text.map(splitLines), (a, b) => {
      expect(applyEdits(a, diffLines(a, b))).toEqual(b);
    }),
    { seed: SEED, numRuns: 1000 * RUNS },
  ));

const cut = (at, remove, ...insert) => ({ at, remove, insert });
/** Repeated lines that a diff of two distant versions pairs wrongly. */
const AMBIGUOUS = [
  [
    'a\na\na\na\nc\r\n'.repeat(2),
    [
      [cut(10, 0, 'a\n'), cut(4, 1)],
      [cut(0, 2, 'a\n'), cut(0, 2)],
    ],
    1318479639,
  ],
  [
    'a\n'.repeat(6) + '}\nb\nc\r\na\n',
    [[cut(20, 0, 'b\n')], [cut(0, 2, 'd\n'), cut(6, 0, 'b\n', 'c\r\n')]],
    2147483631,
  ],
];

it('the hunks of any turns, undone in any order, give the first bytes', () =>
  fc.assert(
    fc.property(
      text,
      fc.array(fc.array(splice, { maxLength: 3 }), { maxLength: 4 }),
      fc.nat(),
      (first, turns, order) => {
        let today = content(first);
        const steps = turns.map((splices, id) => {
          const before = today;
          today = content(spliced(today.bytes.toString('latin1'), splices));
          return { id, before, after: today, marked: [] };
        });
        for (let turn = order, hunks; (hunks = deriveBaseline(today, steps).hunks).length > 0; turn >>= 1) {
          const hunk = hunks[turn % hunks.length];
          expect(hunk.conflict).toBe(false);
          const lines = toText(today);
          today = { ...today, bytes: toBytes({ ...lines, lines: applyEdits(lines.lines, [hunk]) }) };
          for (const { step, part } of hunk.parts) {
            steps[step] = { ...steps[step], marked: [...steps[step].marked, { part, mark: 'undone' }] };
          }
        }
        const { baseline, conflict } = deriveBaseline(today, steps);
        expect([baseline.bytes.toString('latin1'), conflict]).toEqual([first, false]);
      },
    ),
    { seed: SEED, numRuns: 2000 * RUNS, examples: AMBIGUOUS },
  ));
