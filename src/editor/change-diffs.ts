// Pending changes in the native diff: the baseline on the left, the real file on the right.
import { basename } from 'node:path';
import { commands, TabInputText, TabInputTextDiff, window, type Tab, type Uri } from 'vscode';
import { lstat } from '../changes/disk';
import { blobId, sameBytes, type Content } from '../changes/state';
import { plural } from '../core/plural';
import { rewindScope } from '../sessions/rewind';
import { setContext } from './context-keys';
import type { Hitch } from './hitch';
import type { FileTarget, Pending, Target } from './pending';
import type { Change } from './renamed';
import { pathOf, REVIEW_SCHEME, showsChanges, uriOf } from './uris';
import { allTabs, Versions } from './versions';
import { kindOf, nameFiles, notesOf } from './words';

interface VersionKey {
  session: string;
  path: string;
  /**
   * `today` stands in for a file that cannot be opened itself: deleted, or a link. `agent` is the session's last. For a file
   * in a copy, `yours` is the user's own and `applied` is that as a Keep would leave it.
   */
  side: 'baseline' | 'today' | 'agent' | 'yours' | 'applied';
  /** The two sides are the file before and after this turn. */
  turn?: string;
  /** The baseline is what a rewind to this turn would leave. */
  rewind?: string;
  /** Words about the version in place of its bytes. */
  described?: true;
  /** The change's own path, where this is the file under its old name. */
  renamedTo?: string;
}

/** What a tab shows. */
type Shown = Pick<VersionKey, 'session' | 'path' | 'turn' | 'rewind'>;

const REVIEW_TITLE = 'Hitch Changes';
/** The multi-file diff loads every file before it shows the first. */
export const MAX_REVIEWED = 200;
const TITLES = { added: 'Added', deleted: 'Deleted', modified: 'Changed', renamed: 'Renamed' };
const IMAGE = /\.(png|jpe?g|jpe|gif|bmp|ico|webp|avif)$/i;
/** One clear pixel, for the side of an image diff that has no file. No bytes would show as an error. */
const NO_IMAGE = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAAC0lEQVR4nGNgAAIAAAUAAXpeqz8AAAAASUVORK5CYII=',
  'base64',
);

const describe = ({ bytes, mode }: Content) =>
  `Size: ${plural(bytes.length, 'byte')}\nChecksum: ${blobId(bytes).slice(0, 12)}\nPermissions: ${mode.toString(8)}\n`;

export class ChangeDiffs {
  private readonly versions = new Versions<VersionKey>(REVIEW_SCHEME, (key) => this.read(key));
  /** What Review All opened last. */
  private reviewed: Target | undefined;
  /** By title, which is all that the editor tells of an image diff. */
  private readonly opened = new Map<string, Shown>();

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
  ) {
    const changeOf = ({ session, path, rewind, side }: VersionKey) =>
      rewind || side === 'yours' || side === 'applied' ? undefined : pending.find(session, path)?.file;
    const onTabs = () => setContext('hitch.inReview', this.activeReview() !== undefined);
    hitch.own(
      this.versions.register(hitch.front),
      pending.refreshed.on(() => hitch.background(this.versions.refresh(changeOf))),
      pending.changed.on(() => hitch.background(this.closeFinished())),
      window.tabGroups.onDidChangeTabs(onTabs),
      window.tabGroups.onDidChangeTabGroups(onTabs),
    );
  }

  /** What is under review, if the active tab is its multi-file diff. */
  activeReview(): Target | undefined {
    return window.tabGroups.activeTabGroup.activeTab?.label.startsWith(REVIEW_TITLE) ? this.reviewed : undefined;
  }

  /** The session and file, if the active tab is the diff of one. */
  activeDiff(): Shown | undefined {
    const tab = window.tabGroups.activeTabGroup.activeTab;
    return tab && this.shownIn(tab);
  }

  /** The file that the user is looking at, in a diff or not. */
  activePath(): string | undefined {
    const uri = window.activeTextEditor?.document.uri;
    return this.activeDiff()?.path ?? (uri && showsChanges(uri) ? pathOf(uri) : undefined);
  }

  /** @param rewind shows what a rewind to this turn would take back, and leaves the focus where it is */
  async open(target: FileTarget, rewind?: string): Promise<void> {
    const { session, turn, file } = target;
    if (file.blocked) {
      void window.showWarningMessage(`There is no diff of ${nameFiles([file.path])}: ${file.blocked}.`);
      return;
    }
    const kind = kindOf(file);
    const state = `${TITLES[kind]}${session.copy ? ' in the Copy' : ''}${turn ? ' in One Turn' : ''}${rewind ? ' Since the Prompt' : ''}`;
    const facts = file.from ? notesOf(file) : [state, ...(file.clash ? ['conflicts with yours'] : []), ...file.notes];
    const title = `${basename(file.path)} (${facts.join(', ').replace(/^r/, 'R')})`;
    const [left, right] = await this.sides(target, rewind);
    const options = { preserveFocus: rewind !== undefined };
    this.opened.set(title, { session: session.id, path: file.path, turn, rewind });
    await commands.executeCommand('vscode.diff', left, right, title, options);
  }

  /** Shows what has become of the agent's last version of a file: what Undo Anyway would lose where it overlaps. */
  async openConflict(target: FileTarget, rewind?: string): Promise<void> {
    const [left, { session, turn, file }] = [this.version(target, 'agent', { rewind }), target];
    const review = await this.review({ session: session.id, path: file.path, turn, rewind });
    const isLater = review?.today && !sameBytes(review.today, review.steps.at(-1)?.after ?? null);
    if (!isLater) return this.open(target, rewind);
    await commands.executeCommand(
      'vscode.diff',
      left,
      uriOf(file.path),
      `${basename(file.path)} (Changed After the Agent)`,
    );
  }

  async openAll(target: Target, changes: Change[]): Promise<void> {
    const files = changes.filter(({ blocked }) => !blocked);
    const rows = [];
    for (const file of files.slice(0, MAX_REVIEWED)) {
      const [row, kind] = [{ ...target, file }, kindOf(file)];
      // The multi-file diff leaves out what is not text, and would show a change of permissions as no change.
      const described = file.binary || (file.added + file.removed === 0 && file.notes.length > 0);
      const [left, right] = described ? this.descriptions(row) : await this.sides(row);
      const isNew = kind === 'added' && !file.clash;
      rows.push([uriOf(file.path), isNew ? undefined : left, kind === 'deleted' ? undefined : right]);
    }
    // One such tab at a time, since all that can be known of it is its title.
    await window.tabGroups.close(this.reviewTabs(), true);
    this.reviewed = target;
    await commands.executeCommand('vscode.changes', REVIEW_TITLE, rows);
    if (rows.length === changes.length) return;
    void window.showInformationMessage(
      `This shows ${rows.length} of ${plural(changes.length, 'file')}. The Changes view lists all of them.`,
    );
  }

  async closeRewinds(): Promise<void> {
    await this.close(({ rewind }) => rewind !== undefined);
  }

  private shownIn({ input, label }: Tab): Shown | undefined {
    const key = this.versions.keyIn(input);
    if (key) return { ...key, path: key.renamedTo ?? key.path };
    return input instanceof TabInputText || input instanceof TabInputTextDiff ? undefined : this.opened.get(label);
  }

  private reviewTabs(): Tab[] {
    return allTabs().filter((tab) => tab.label.startsWith(`${REVIEW_TITLE} (`) && !tab.isDirty);
  }

  private version({ session, turn, file }: FileTarget, side: VersionKey['side'], more?: Partial<VersionKey>): Uri {
    const place = side === 'baseline' && file.from ? { path: file.from.path, renamedTo: file.path } : {};
    return this.versions.uri({ session: session.id, path: file.path, side, turn, ...place, ...more });
  }

  private async sides(target: FileTarget, rewind?: string): Promise<[Uri, Uri]> {
    const { path, kind } = target.file;
    // Beside the copy itself, the user's own edits would look like the agent's reverting them.
    const drifted = !rewind && !target.turn && (await target.session.isolated?.preview(path))?.drifted;
    if (drifted) return [this.version(target, 'yours'), this.version(target, 'applied')];
    const openable = target.turn === undefined && kind !== 'deleted' && !lstat(path)?.isSymbolicLink();
    return [
      this.version(target, 'baseline', { rewind }),
      openable ? uriOf(path) : this.version(target, 'today', { rewind }),
    ];
  }

  private descriptions(target: FileTarget): [Uri, Uri] {
    return [this.version(target, 'baseline', { described: true }), this.version(target, 'today', { described: true })];
  }

  private async review({ session: id, path, turn, rewind }: Shown) {
    await this.hitch.loaded;
    const session = this.hitch.sessions.get(id);
    if (!session) return undefined;
    const scope = rewind ? rewindScope(session.journal.transcript, rewind) : turn ? { turns: [turn] } : undefined;
    const file = await session.changes.file(path, scope);
    return file?.blocked === undefined ? file : undefined;
  }

  private async read(key: VersionKey): Promise<Buffer | undefined> {
    const [{ path, side, turn, described }, file] = [key, await this.review(key)];
    if (!file) return undefined;
    const [first, agent] = [file.steps[0]?.before, file.steps.at(-1)?.after];
    const content =
      side === 'yours' || side === 'applied'
        ? (await this.hitch.sessions.get(key.session)?.isolated?.preview(path))?.[side]
        : (turn ? { baseline: first, today: agent, agent } : { ...file, agent })[side];
    if (content && described) return Buffer.from(describe(content));
    if (content !== null) return content?.bytes;
    return IMAGE.test(path) ? NO_IMAGE : Buffer.alloc(0);
  }

  private async close(isDone: (shown: Shown) => boolean, more: Tab[] = []): Promise<void> {
    const done = allTabs().filter((tab) => {
      const shown = this.shownIn(tab);
      return shown && !tab.isDirty && isDone(shown);
    });
    if (done.length + more.length > 0) await window.tabGroups.close([...done, ...more], true);
  }

  private closeFinished(): Promise<void> {
    const isPending = ({ session, path }: Shown) => this.pending.find(session, path) !== undefined;
    const reviews = this.pending.of(this.reviewed?.session).length === 0 ? this.reviewTabs() : [];
    return this.close((shown) => shown.rewind === undefined && !isPending(shown), reviews);
  }
}
