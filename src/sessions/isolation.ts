// Gets the files ready where an agent is to work: an isolated session's copy, and its mirror in an environment. The
// user can watch that, and stop it.
import type { Copy, Progress } from '../changes/copies/copy';
import { FailureError, failureOf, messageOf } from '../core/failure';
import { plural } from '../core/plural';
import type { ResolvedProfile } from '../core/profile';
import { isInside } from '../runtime/paths';
import type { Content } from './content';
import type { SessionHost } from './host';
import { OwnStep, runShown } from './own-step';
import { listed } from './policy';
import { isolationOf } from './project';
import { Site } from './site';
import type { TurnOptions } from './turn-options';

const REPORT_MS = 500;

const FOR_THE_AGENT =
  "You work in a private copy of the user's project, with a git repository of its own and no remote. Stay inside it. " +
  'The user applies its files as you leave them, so do not stash, reset or switch branches.';

/** The first step, which fixes the state that the agent starts from. Resolves to the files that could not be read. */
export async function copyFiles({ editor, folders }: SessionHost, copy: Copy, progress: Progress): Promise<string[]> {
  await folders.git.locate();
  await editor.save(editor.unsavedFiles().filter((file) => copy.origins.some((folder) => isInside(folder, file))));
  return copy.make(progress);
}

interface Options extends TurnOptions {
  content: Content;
  signal: AbortSignal;
  onCopy(): void;
}

type Counting = <T>(what: string, work: (progress: Progress) => Promise<T>) => Promise<T>;

/** A row in the chat, with a line that counts the files for each part of the work. */
async function copying(
  title: string,
  { content, signal, ...options }: Options,
  work: (counting: Counting) => Promise<void>,
) {
  options.onCopy();
  const step = new OwnStep(content, title);
  try {
    await work(async (what, part) => {
      let [count, shownAt] = [0, Date.now()];
      const show = (end = '') => step.print(`\r${what}: ${plural(count, 'file')}${end}`);
      const onCopied = (copied: number) => {
        count = copied;
        if (Date.now() - shownAt < REPORT_MS) return;
        shownAt = Date.now();
        show();
      };
      const result = await part({ signal, onCopied });
      if (count > 0) show('\n');
      return result;
    });
    step.end('completed');
  } catch (error) {
    step.end(signal.aborted ? 'cancelled' : 'failed');
    const failure = failureOf(error);
    throw new FailureError({ ...failure, message: `The private copy could not be made. ${failure.message}` });
  }
}

async function fill(copy: Copy, options: Options): Promise<void> {
  const { host, journal, origins } = options;
  if (copy.wasMade) {
    const text = `This session's copy has gone from ${copy.layout.dir}. Hitch makes a new one from your files.`;
    journal.add({ type: 'notice', level: 'warning', text });
  }
  const settings = isolationOf(host.project, origins[0] ?? '');
  let skipped: string[] = [];
  await copying('Make a private copy', options, async (counting) => {
    if (copy.stage === 'none')
      skipped = await counting('Files and history', (progress) => copyFiles(host, copy, progress));
    skipped = skipped.concat(
      await counting('Dependencies and ignored files', (progress) => copy.bring(settings, progress)),
    );
  });
  if (skipped.length === 0) return;
  const text = `The copy lacks ${plural(skipped.length, 'file')} that could not be read: ${listed(origins, skipped)}.`;
  journal.add({ type: 'notice', level: 'warning', text });
}

async function setUp(site: Site, { host, origins, content, signal }: Options): Promise<void> {
  const { setup: line } = isolationOf(host.project, origins[0] ?? '');
  const { code } = line ? await runShown(site, content, { title: 'Set up', line }, signal) : { code: 0 };
  signal.throwIfAborted();
  if (code === 0) return;
  throw new FailureError({
    kind: 'bad-setting',
    message: `The set-up command failed${code ? ` with exit code ${code}` : ''}, so the agent was not started. Mend the cause, or correct "setup" in the setting hitch.isolation.`,
    fixes: [{ action: 'edit-isolation' }],
  });
}

/** A new copy that fails or is stopped is not kept, so the next try begins from the user's files as they are then. */
export async function openSite(options: Options, profile: ResolvedProfile): Promise<Site> {
  const { host, journal, copy, signal } = options;
  const fresh = copy && copy.stage !== 'ready' ? copy : undefined;
  let site: Site | undefined;
  try {
    if (fresh) await fill(fresh, options);
    const { folders } = journal.transcript;
    const onClash = (files: string[]) => {
      const text = `The agent's version has replaced a change made here to ${listed(folders, files)}. Undo of the file brings that back.`;
      journal.add({ type: 'notice', level: 'warning', text });
    };
    const opened = (site = await Site.open({ ...options, folders, onClash }, profile, signal));
    const isEmpty = opened.isEmpty;
    if (isEmpty) {
      const send = (counting: Counting) => counting('Sent', (progress) => opened.send(progress));
      await copying(`Send the copy to ${opened.link?.name}`, options, send);
    }
    if (fresh ?? isEmpty) await setUp(opened, options);
    if (isEmpty) await opened.sync().then(() => opened.seal());
    if (fresh) await fresh.reach('ready');
    if (fresh) journal.add({ type: 'note', text: FOR_THE_AGENT });
    return opened;
  } catch (error) {
    await site?.close();
    await fresh?.empty().catch((error) => host.log.warn(`Half a copy could not be removed: ${messageOf(error)}`));
    throw error;
  }
}
