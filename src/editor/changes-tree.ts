// The Changes view: the pending files, all together or by turn, under their sessions where that is not plain from the chat.
import { basename, dirname } from 'node:path';
import {
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  TreeItemCollapsibleState,
  type TreeDataProvider,
  type TreeItem,
} from 'vscode';
import { plural } from '../core/plural';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import { setContext } from './context-keys';
import type { Hitch } from './hitch';
import { countOf, type Pending, type Target } from './pending';
import { joinRenames, type Change } from './renamed';
import { labelOf, uriOf } from './uris';
import { kindOf, lineCounts, notesOf } from './words';

const BY_TURN = 'changesByTurn';

const KINDS = {
  added: { icon: 'diff-added', color: 'gitDecoration.addedResourceForeground' },
  modified: { icon: 'diff-modified', color: 'gitDecoration.modifiedResourceForeground' },
  deleted: { icon: 'diff-removed', color: 'gitDecoration.deletedResourceForeground' },
  renamed: { icon: 'diff-renamed', color: 'gitDecoration.renamedResourceForeground' },
};

/** A session or a turn comes with its files. */
type Row = Target & { files?: Change[] };

function warningsOf({ conflict, clash, unknown, blocked }: Change, { copy }: Session): [short: string, long: string][] {
  const warnings: [string, string][] = [];
  const verbs = copy ? 'applied or undone' : 'undone';
  if (blocked) warnings.push([`cannot be ${verbs}`, `Cannot be ${verbs}: ${blocked}.`]);
  if (conflict) warnings.push(['conflict', 'Overlaps later work. Undo asks before it discards that.']);
  if (clash)
    warnings.push(['conflicts with yours', 'You have changed the same lines of your file. Keep loses neither side.']);
  if (unknown) {
    const how = copy
      ? 'Changed in the copy by hand or by git'
      : 'Came with a checkout, pull or stash, while the agent started, or after a crash';
    warnings.push(['author unknown', `${how}. Undo All leaves that alone.`]);
  }
  return warnings;
}

function fileItem({ session, turn }: Target, file: Change): TreeItem {
  const [label, kind, notes, warnings] = [labelOf(file.path), kindOf(file), notesOf(file), warningsOf(file, session)];
  const facts = [lineCounts(file), ...notes, ...warnings.map(([short]) => short)].filter(Boolean);
  const { icon, color } = warnings.length > 0 ? { icon: 'warning', color: 'list.warningForeground' } : KINDS[kind];
  const state = { added: ['new'], deleted: ['deleted'], modified: [], renamed: [] }[kind];
  return {
    id: `${session.id}:${turn}:${file.path}`,
    label: basename(file.path),
    description: [...state, ...facts, ...(dirname(label) === '.' ? [] : [dirname(label)])].join(' · '),
    tooltip: [`${label} (${kind})`, ...notes, ...warnings.map(([, long]) => long)].join('\n'),
    accessibilityInformation: { label: [label, ...(file.from ? [] : [kind]), ...facts].join(', ') },
    iconPath: new ThemeIcon(icon, new ThemeColor(color)),
    contextValue: ['file', kind !== 'deleted' && 'present', !file.blocked && 'undoable'].filter(Boolean).join(' '),
    command: { command: 'hitch.openDiff', title: 'Open Diff', arguments: [uriOf(file.path), session.id, turn] },
  };
}

function groupItem({ session, turn, files = [] }: Row): TreeItem {
  const count = countOf(files);
  const prompt = turn && session.journal.transcript.turns.find(({ id }) => id === turn)?.title;
  const label = turn === undefined ? session.title : (prompt ?? 'Without a prompt');
  const isCopy = turn === undefined && session.copy;
  const description = [isCopy && 'isolated', plural(count.files, 'file'), lineCounts(count)]
    .filter(Boolean)
    .join(' · ');
  return {
    id: `${session.id}:${turn}`,
    label,
    description,
    accessibilityInformation: { label: `${label}, ${description}` },
    collapsibleState: TreeItemCollapsibleState.Expanded,
    iconPath: new ThemeIcon(isCopy ? 'git-branch' : turn === undefined ? 'comment-discussion' : 'comment'),
    contextValue: isCopy ? 'changes isolated' : 'changes',
  };
}

/** Oldest first. */
export async function turnsOf(session: Session): Promise<(Target & { files: Change[] })[]> {
  const order = session.journal.transcript.turns.map(({ id }) => id);
  const turns = [...Map.groupBy(await session.changes.byTurn(), ({ turn }) => turn)];
  turns.sort(([a], [b]) => order.indexOf(a) - order.indexOf(b));
  return Promise.all(turns.map(async ([turn, files]) => ({ session, turn, files: await joinRenames(session, files) })));
}

export class ChangesTree implements TreeDataProvider<Row> {
  private readonly changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;
  private byTurn = false;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    private readonly chat: Chat,
  ) {
    const view = hitch.front.tree('hitch.changes', this);
    const update = () => {
      const count = countOf(pending.sessions().flatMap((session) => pending.of(session)));
      const files = pending.paths().length;
      view.badge = { value: files, tooltip: `${plural(files, 'file')} to review` };
      view.description = lineCounts(count);
      view.message = pending.problem;
      this.changes.fire(undefined);
    };
    hitch.own(
      pending.changed.on(update),
      chat.switched.on(update),
      // Work can move from one turn to the next while the sums stay the same.
      hitch.sessions.filesChanged.on(() => this.byTurn && update()),
    );
    if (hitch.context.workspaceState.get(BY_TURN)) this.group(true);
  }

  group(byTurn: boolean): void {
    this.byTurn = byTurn;
    this.hitch.background(this.hitch.context.workspaceState.update(BY_TURN, byTurn));
    setContext('hitch.byTurn', byTurn);
    this.changes.fire(undefined);
  }

  getChildren(parent?: Row): Row[] | Promise<Row[]> {
    const sessions = this.pending.sessions().map((session) => ({ session, files: this.pending.of(session) }));
    const [only] = sessions;
    // That changes are not in the user's files yet is never plain.
    const obvious =
      sessions.length === 1 && !only?.session.copy && only?.session === (this.chat.session ?? only?.session);
    const group: Row | undefined = parent ?? (obvious ? only : undefined);
    if (!group) return sessions;
    const { session, turn, files = [] } = group;
    return this.byTurn && turn === undefined ? turnsOf(session) : files.map((file) => ({ session, turn, file }));
  }

  getTreeItem(row: Row): TreeItem {
    return row.file ? fileItem(row, row.file) : groupItem(row);
  }
}
