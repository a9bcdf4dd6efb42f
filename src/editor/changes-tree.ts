// The Changes view: the pending files, under their sessions where that is not plain from the chat.
import { basename, dirname } from 'node:path';
import {
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  TreeItem,
  TreeItemCollapsibleState,
  window,
  type TreeDataProvider,
} from 'vscode';
import type { PendingFile } from '../changes/review';
import { plural } from '../core/plural';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import type { Hitch } from './hitch';
import { countOf, type Pending } from './pending';
import { labelOf, uriOf } from './uris';
import { lineCounts } from './words';

/** A row of either tree, and what commands are given. */
export interface Target {
  session: Session;
  file?: PendingFile;
}

const KINDS = {
  added: { icon: 'diff-added', color: 'gitDecoration.addedResourceForeground' },
  modified: { icon: 'diff-modified', color: 'gitDecoration.modifiedResourceForeground' },
  deleted: { icon: 'diff-removed', color: 'gitDecoration.deletedResourceForeground' },
};

function warningsOf({ conflict, unknown, blocked }: PendingFile): [short: string, long: string][] {
  const warnings: [string, string][] = [];
  if (blocked) warnings.push(['cannot be undone', `Cannot be undone: ${blocked}.`]);
  if (conflict) warnings.push(['conflict', 'Overlaps later work. Undo asks before it discards that.']);
  if (unknown) {
    warnings.push([
      'author unknown',
      'Came with a checkout, pull or stash, or after a crash. Undo All leaves that alone.',
    ]);
  }
  return warnings;
}

function fileItem(target: Target, file: PendingFile): TreeItem {
  const label = labelOf(file.path);
  const warnings = warningsOf(file);
  const facts = [lineCounts(file), ...file.notes, ...warnings.map(([short]) => short)].filter(Boolean);
  const { icon, color } = warnings.length > 0 ? { icon: 'warning', color: 'list.warningForeground' } : KINDS[file.kind];
  return {
    id: `${target.session.id}:${file.path}`,
    label: basename(file.path),
    description: [...facts, ...(dirname(label) === '.' ? [] : [dirname(label)])].join(' · '),
    tooltip: [`${label} (${file.kind})`, ...file.notes, ...warnings.map(([, long]) => long)].join('\n'),
    accessibilityInformation: { label: [label, file.kind, ...facts].join(', ') },
    iconPath: new ThemeIcon(icon, new ThemeColor(color)),
    contextValue: file.kind === 'deleted' ? 'file.deleted' : 'file',
    command: { command: 'hitch.openDiff', title: 'Open Diff', arguments: [uriOf(file.path), target.session.id] },
  };
}

export class ChangesTree implements TreeDataProvider<Target> {
  private readonly changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    hitch: Hitch,
    private readonly pending: Pending,
    private readonly chat: Chat,
  ) {
    const view = window.createTreeView('hitch.changes', { treeDataProvider: this });
    const update = () => {
      const count = countOf(pending.sessions().flatMap((session) => pending.of(session)));
      view.badge = { value: count.files, tooltip: `${plural(count.files, 'file')} to review` };
      view.description = lineCounts(count);
      view.message = pending.problem;
      this.changes.fire(undefined);
    };
    hitch.own(view, pending.changed.on(update), chat.switched.on(update));
  }

  getChildren(parent?: Target): Target[] {
    const sessions = this.pending.sessions();
    const [only] = sessions;
    const session =
      parent?.session ?? (sessions.length === 1 && only === (this.chat.session ?? only) ? only : undefined);
    return session
      ? this.pending.of(session).map((file) => ({ session, file }))
      : sessions.map((session) => ({ session }));
  }

  getTreeItem(target: Target): TreeItem {
    const { session, file } = target;
    if (file) return fileItem(target, file);
    const item = new TreeItem(session.title, TreeItemCollapsibleState.Expanded);
    const count = countOf(this.pending.of(session));
    item.id = session.id;
    item.description = [plural(count.files, 'file'), lineCounts(count)].filter(Boolean).join(' · ');
    item.iconPath = new ThemeIcon('comment-discussion');
    item.contextValue = 'changes';
    return item;
  }
}
