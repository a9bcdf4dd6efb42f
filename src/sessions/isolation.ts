// Gets an isolated session's copy ready for its first turn, where the user can watch that and stop it.
import type { Copy, Progress } from '../changes/copies/copy';
import { FailureError, failureOf, messageOf } from '../core/failure';
import { plural } from '../core/plural';
import { isInside } from '../runtime/paths';
import type { Content } from './content';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { OwnStep, runShown } from './own-step';
import { shownPath } from './policy';
import { isolationOf } from './project';

const REPORT_MS = 500;
const MAX_NAMED = 5;

const FOR_THE_AGENT =
  "You work in a private copy of the user's project, with a git repository of its own and no remote. Stay inside it. " +
  'The user applies its files as you leave them, so do not stash, reset or switch branches.';

/** The first step, which fixes the state that the agent starts from. Resolves to the files that could not be read. */
export async function copyFiles({ editor, folders }: SessionHost, copy: Copy, progress: Progress): Promise<string[]> {
  await folders.git.locate();
  await editor.save(editor.unsavedFiles().filter((file) => copy.origins.some((folder) => isInside(folder, file))));
  return copy.make(progress);
}

interface Options {
  host: SessionHost;
  journal: Journal;
  content: Content;
  signal: AbortSignal;
}

async function fill(copy: Copy, { host, journal, content, signal }: Options): Promise<void> {
  const [origin = ''] = copy.origins;
  const settings = isolationOf(host.project, origin);
  const step = new OwnStep(content, 'Make a private copy');
  const skipped: string[] = [];
  const showing = async (what: string, work: (progress: Progress) => Promise<string[]>) => {
    let [count, shownAt] = [0, Date.now()];
    const show = (end = '') => step.print(`\r${what}: ${plural(count, 'file')}${end}`);
    const onCopied = (copied: number) => {
      count = copied;
      if (Date.now() - shownAt < REPORT_MS) return;
      shownAt = Date.now();
      show();
    };
    skipped.push(...(await work({ signal, onCopied })));
    if (count > 0) show('\n');
  };
  try {
    if (copy.stage === 'none') await showing('Files and history', (progress) => copyFiles(host, copy, progress));
    await showing('Dependencies and ignored files', (progress) => copy.bring(settings, progress));
    step.end('completed');
  } catch (error) {
    step.end(signal.aborted ? 'cancelled' : 'failed');
    const failure = failureOf(error);
    throw new FailureError({ ...failure, message: `The private copy could not be made. ${failure.message}` });
  }
  if (skipped.length > 0) {
    const names = skipped.slice(0, MAX_NAMED).map((path) => shownPath(copy.origins, path));
    const text = `The copy lacks ${plural(skipped.length, 'file')} that could not be read: ${names.join(', ')}`;
    journal.add({ type: 'notice', level: 'warning', text: text + (skipped.length > MAX_NAMED ? ', …' : '.') });
  }

  const line = settings.setup;
  if (!line) return;
  const [cwd = ''] = journal.transcript.folders;
  const { code } = await runShown(host, content, { title: 'Set up', line, cwd }, signal);
  signal.throwIfAborted();
  if (code === 0) return;
  throw new FailureError({
    kind: 'bad-setting',
    message: `The set-up command failed${code ? ` with exit code ${code}` : ''}, so the agent was not started. Mend the cause, or correct "setup" in the setting hitch.isolation.`,
    fixes: [{ action: 'edit-isolation' }],
  });
}

/** A copy that fails or is stopped is not kept, so the next try begins from the user's files as they are then. */
export async function prepareCopy(copy: Copy, options: Options): Promise<void> {
  const { host, journal } = options;
  if (copy.wasMade) {
    const text = `This session's copy has gone from ${copy.layout.dir}. Hitch makes a new one from your files.`;
    journal.add({ type: 'notice', level: 'warning', text });
  }
  try {
    await fill(copy, options);
  } catch (error) {
    await copy.empty().catch((error) => host.log.warn(`Half a copy could not be removed: ${messageOf(error)}`));
    throw error;
  }
  await copy.reach('ready');
  journal.add({ type: 'note', text: FOR_THE_AGENT });
}
