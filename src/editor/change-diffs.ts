// Pending changes in the native diff: the baseline on the left, the real file on the right.
import { basename } from 'node:path';
import { commands, window, type Uri } from 'vscode';
import type { PendingFile } from '../changes/review';
import { lstat } from '../changes/disk';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';
import type { Pending } from './pending';
import { uriOf } from './uris';
import { Versions } from './versions';
import { nameFiles } from './words';

interface VersionKey {
  session: string;
  path: string;
  /** The right side is a version too where the file itself cannot be opened: it is deleted, or a link. */
  side: 'baseline' | 'today';
}

const REVIEW_TITLE = 'Hitch Changes';

export class ChangeDiffs {
  private readonly versions = new Versions<VersionKey>('hitch-review', (key) => this.read(key));
  /** The session whose Review All was opened last. */
  private reviewed: Session | undefined;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
  ) {
    const onTabs = () => commands.executeCommand('setContext', 'hitch.inReview', this.activeReview() !== undefined);
    hitch.own(
      this.versions.register(),
      pending.refreshed.on(() => hitch.background(this.versions.refresh())),
      pending.changed.on(() => hitch.background(this.closeFinished())),
      window.tabGroups.onDidChangeTabs(onTabs),
      window.tabGroups.onDidChangeTabGroups(onTabs),
    );
  }

  /** The session under review, if the active tab is its multi-file diff. */
  activeReview(): Session | undefined {
    return window.tabGroups.activeTabGroup.activeTab?.label.startsWith(REVIEW_TITLE) ? this.reviewed : undefined;
  }

  /** The session and file, if the active tab is the diff of one. */
  activeDiff(): VersionKey | undefined {
    const active = window.tabGroups.activeTabGroup.activeTab;
    return this.versions.tabs().find(({ tab }) => tab === active)?.key;
  }

  async open(session: Session, file: PendingFile): Promise<void> {
    if (file.blocked) {
      void window.showWarningMessage(`There is no diff of ${nameFiles([file.path])}: ${file.blocked}.`);
      return;
    }
    const state = { added: 'Added', deleted: 'Deleted', modified: 'Changed' }[file.kind];
    await commands.executeCommand('vscode.diff', ...this.sides(session, file), `${basename(file.path)} (${state})`);
  }

  async openAll(session: Session): Promise<void> {
    const files = this.pending.of(session).filter(({ blocked }) => !blocked);
    const rows = files.map((file) => {
      const [left, right] = this.sides(session, file);
      return [uriOf(file.path), file.kind === 'added' ? undefined : left, file.kind === 'deleted' ? undefined : right];
    });
    // One such tab at a time, since all that can be known of it is its title.
    await window.tabGroups.close(this.reviewTabs(), true);
    this.reviewed = session;
    await commands.executeCommand('vscode.changes', REVIEW_TITLE, rows);
  }

  private reviewTabs() {
    return window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .filter((tab) => tab.label.startsWith(`${REVIEW_TITLE} (`) && !tab.isDirty);
  }

  private sides({ id }: Session, { path, kind }: PendingFile): [Uri, Uri] {
    const version = (side: VersionKey['side']) => this.versions.uri({ session: id, path, side });
    const openable = kind !== 'deleted' && !lstat(path)?.isSymbolicLink();
    return [version('baseline'), openable ? uriOf(path) : version('today')];
  }

  private async read({ session, path, side }: VersionKey): Promise<Buffer | undefined> {
    await this.hitch.loaded;
    const file = await this.hitch.sessions.get(session)?.changes.file(path);
    return !file || file.blocked !== undefined ? undefined : (file[side]?.bytes ?? Buffer.alloc(0));
  }

  private async closeFinished(): Promise<void> {
    const isPending = ({ session, path }: VersionKey) =>
      this.pending.of(this.hitch.sessions.get(session)).some((file) => file.path === path);
    const finished = this.versions.tabs().flatMap(({ tab, key }) => (tab.isDirty || isPending(key) ? [] : tab));
    if (this.pending.of(this.reviewed).length === 0) finished.push(...this.reviewTabs());
    if (finished.length > 0) await window.tabGroups.close(finished, true);
  }
}
