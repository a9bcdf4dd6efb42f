// What an entry has done so far, read from its session.
import { basename, join } from 'node:path';
import { readIfThere } from '../../changes/disk';
import type { PendingFile } from '../../changes/review';
import type { Content } from '../../changes/state';
import type { Entry } from '../../core/race';
import { labelOf } from '../policy';
import type { Session } from '../session';

const TEST_FOLDER = /(^|\/)(tests?|__tests__|specs?|e2e|__snapshots__|testdata)\//i;
const TEST_FILE = /(^|[._-])(tests?|spec)[._-]|[a-z](Tests?|Spec)\.\w+$|\.snap$/;
/** A new one of these can turn tests off as well as a changed one. */
const TEST_SET_UP =
  /^(conftest\.py|pytest\.ini|tox\.ini|(jest|vitest|playwright|karma)\.conf.*|\.mocharc.*|\.npmrc|\.yarnrc.*)$/;
/** Rust keeps its tests in the files that they test. */
const INLINE_TEST = /#\[(\w+::)?test\]/g;

const textOf = (content: Content | null) => content?.bytes.toString() ?? '';

function scriptsOf(text: string): string | undefined {
  try {
    return JSON.stringify((JSON.parse(text) as { scripts?: unknown }).scripts);
  } catch {
    return undefined;
  }
}

const wordsOf = (line: string) => line.split(/[\s;&|"'=]+/).map((word) => word.replace(/^\.\//, ''));

/** The words of the command, and those of the package's scripts that it leads to. */
function namedBy(command: string, folder: string): string[] {
  const scripts = JSON.parse(scriptsOf(readIfThere(join(folder, 'package.json'))) ?? '{}') as Record<string, unknown>;
  const words = new Set(wordsOf(command));
  for (const word of words) {
    for (const script of ['', 'pre', 'post'].map((stage) => scripts?.[stage + word]))
      if (typeof script === 'string') wordsOf(script).forEach((each) => words.add(each));
  }
  return [...words];
}

/** Adding a test is no fault. Changing one, or what the check runs, may be how the check came to pass. */
async function touchesTests({ changes, summary }: Session, { path, kind }: PendingFile, words: string[]) {
  const [label, name] = [labelOf(summary.folders, path), basename(path)];
  if (TEST_SET_UP.test(name)) return true;
  if (kind === 'added') return false;
  if (words.includes(label)) return true;
  const isTest = TEST_FOLDER.test(label) || TEST_FILE.test(name);
  if (/^(gnu)?makefile$/i.test(name)) return words.includes('make');
  if (!isTest && name !== 'package.json' && !name.endsWith('.rs')) return false;
  const file = await changes.file(path);
  if (!file || file.blocked !== undefined) return isTest;
  const [before, after] = [textOf(file.baseline), textOf(file.today)];
  if (isTest) return !file.today || !after.startsWith(before);
  if (name === 'package.json') return scriptsOf(before) !== scriptsOf(after);
  return (after.match(INLINE_TEST)?.length ?? 0) < (before.match(INLINE_TEST)?.length ?? 0);
}

export async function changesOf(session: Session, command = '') {
  // Its kept work counts too: the user may apply some before it has ended.
  const listed = await session.changes.list({ kept: true });
  const worked = session.isolated?.worked();
  const files = listed.filter(({ path }) => worked?.has(path));
  const words = namedBy(command, session.origins[0] ?? '');
  const testsTouched: string[] = [];
  for (const file of files) {
    if (await touchesTests(session, file, words)) testsTouched.push(labelOf(session.summary.folders, file.path));
  }
  const sum = (field: 'added' | 'removed') => files.reduce((total, file) => total + file[field], 0);
  return { files: files.length, added: sum('added'), removed: sum('removed'), testsTouched } satisfies Partial<Entry>;
}

export function effortOf({ journal: { transcript } }: Session): Pick<Entry, 'steps' | 'usage'> {
  const steps = transcript.items.filter((item) => item.kind === 'tool' && !item.call.fromHitch).length;
  return { steps, usage: transcript.meter.usage && { ...transcript.meter.usage } };
}

/** Stands still while the session waits for the user, whose pace is not the agent's. */
export class WorkClock {
  readonly dispose: () => void;
  private ms = 0;
  private since: number | undefined = performance.now();

  constructor(session: Session) {
    const watching = session.changed.on(() => {
      this.ms = this.read();
      this.since = session.phase === 'waiting' ? undefined : performance.now();
    });
    this.dispose = () => watching.dispose();
  }

  read(): number {
    return Math.round(this.ms + (this.since === undefined ? 0 : performance.now() - this.since));
  }
}
