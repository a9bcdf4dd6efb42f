// The Sessions view: this workspace's conversations and what each is doing.
import {
  commands,
  EventEmitter,
  ThemeColor,
  ThemeIcon,
  TreeItemCollapsibleState,
  type TreeDataProvider,
  type TreeItem,
} from 'vscode';
import type { Phase } from '../core/messages';
import { plural } from '../core/plural';
import { describeTime, titleOf } from '../core/wording';
import type { Session } from '../sessions/session';
import type { Attention, News } from './attention';
import type { Chat } from './chat';
import type { Hitch } from './hitch';
import type { Pending, Target } from './pending';
import { outcomeOf } from './races/state';
import { ageOf } from './words';

const BUSY: Record<Exclude<Phase, 'idle'>, { text: string; icon: string; color?: string }> = {
  queued: { text: 'waiting for another turn', icon: 'watch' },
  starting: { text: 'starting', icon: 'loading~spin' },
  copying: { text: 'making its copy', icon: 'loading~spin' },
  checking: { text: 'being checked', icon: 'loading~spin' },
  working: { text: 'working', icon: 'loading~spin' },
  waiting: { text: 'needs your answer', icon: 'bell-dot', color: 'list.warningForeground' },
  sleeping: { text: 'waiting', icon: 'watch' },
  stopping: { text: 'stopping', icon: 'loading~spin' },
};

const UNREADABLE = { text: 'cannot be opened', icon: 'warning', color: 'list.warningForeground' };

export function statusOf(
  { phase, summary, countdown, status }: Session,
  news?: News,
): { text: string; icon: string; color?: string } {
  if (phase !== 'idle')
    return { ...BUSY[phase], ...(status && phase !== 'waiting' && phase !== 'stopping' && { text: status }) };
  if (countdown) return { text: `retrying at ${describeTime(countdown.until)}`, icon: 'watch' };
  const age = ageOf(summary.updatedAt);
  if (news === 'failed') return { text: `unread · failed ${age}`, icon: 'error', color: 'list.errorForeground' };
  if (news) return { text: `unread · finished ${age}`, icon: 'circle-filled', color: 'textLink.foreground' };
  if (summary.cut) return { text: `interrupted ${age}`, icon: 'debug-disconnect', color: 'list.warningForeground' };
  if (summary.last === 'failed') return { text: `failed ${age}`, icon: 'error', color: 'list.errorForeground' };
  return { text: age, icon: 'comment-discussion' };
}

/** A session, or the id of a race, with the sessions that belong to it. */
type Row = (Target | { race: string }) & { children: Row[] };

const foldOf = ({ children }: Row) =>
  children.length > 0 ? TreeItemCollapsibleState.Expanded : TreeItemCollapsibleState.None;

export class SessionsTree implements TreeDataProvider<Row> {
  private readonly changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    private readonly chat: Chat,
    private readonly attention: Attention,
  ) {
    const view = hitch.front.tree('hitch.sessions', this);
    const update = () => this.changes.fire(undefined);
    hitch.own(
      attention.changed.on(() => {
        view.badge = attention.badge;
        update();
      }),
    );
    hitch.own(hitch.races.ended.on(update));
    const clock = setInterval(() => view.visible && update(), 60_000);
    hitch.own(hitch.sessions.changed.on(update), pending.changed.on(update), chat.switched.on(update), {
      dispose: () => clearInterval(clock),
    });
  }

  /** Newest first, and oldest first under a session or a race. */
  async getChildren(parent?: Row): Promise<Row[]> {
    if (parent) return parent.children;
    const { sessions, races, loaded } = this.hitch;
    await loaded;
    const rows = new Map<string, Row>(sessions.list().map((session) => [session.id, { session, children: [] }]));
    const top: Row[] = [];
    for (const row of [...rows.values()]) {
      const id = ('session' in row && row.session.summary.parent) || '';
      const race: Row | undefined = races.get(id) && !rows.has(id) ? { race: id, children: [] } : undefined;
      if (race) top.push(race);
      if (race) rows.set(id, race);
      if (rows.has(id)) rows.get(id)?.children.unshift(row);
      else top.push(row);
    }
    // Until then an empty view means "not read or not drawn yet", and must not say that there is nothing.
    if (top.length === 0) void commands.executeCommand('setContext', 'hitch.listed', true);
    return top;
  }

  getTreeItem(row: Row): TreeItem {
    const item = 'race' in row ? this.raceItem(row.race) : this.sessionItem(row);
    // Under its old id, a row that gets its first child would stay folded.
    return { ...item, id: `${item.id} ${foldOf(row)}`, collapsibleState: foldOf(row) };
  }

  private raceItem(id: string): TreeItem {
    const race = this.hitch.races.get(id);
    const label = `Race: ${titleOf(race?.prompt ?? '')}`;
    const description = race && `${outcomeOf(race)} · ${ageOf(race.startedAt)}`;
    return {
      id,
      label,
      description,
      accessibilityInformation: { label: `${label}, ${description}` },
      iconPath: new ThemeIcon('flag'),
      contextValue: this.hitch.races.running(id) ? 'race.busy' : 'race',
      command: { command: 'hitch.showRace', title: 'Show Race', arguments: [{ race: id }] },
    };
  }

  private sessionItem({ session, children }: Target & Row): TreeItem {
    const shown = this.chat.slotOf(session) && 'textLink.foreground';
    const problem = this.hitch.sessions.problems.get(session);
    const { text, icon, color = shown } = problem ? UNREADABLE : statusOf(session, this.attention.newsOf(session));
    const files = this.pending.of(session).length;
    // Its race names the task.
    const entry = this.hitch.races.get(session.summary.parent)?.entries.find((each) => each.session === session.id);
    const nature = session.summary.readOnly ? 'read-only' : session.copy && 'isolated';
    const facts = [text, files > 0 && `${plural(files, 'file')} to review`, session.summary.profile, nature].filter(
      Boolean,
    );
    const busy = [{ session }, ...children].some((row) => 'session' in row && row.session.phase !== 'idle');
    return {
      id: session.id,
      label: entry && session.title.startsWith(`${entry.name}: `) ? entry.name : session.title,
      description: facts.join(' · '),
      tooltip: [session.title, ...facts, ...(problem ? [problem] : [])].join('\n'),
      accessibilityInformation: { label: [session.title, ...facts].join(', ') },
      iconPath: new ThemeIcon(icon, color ? new ThemeColor(color) : undefined),
      contextValue: ['session', busy && 'busy', session.copy && 'isolated'].filter(Boolean).join('.'),
      command: { command: 'hitch.openSession', title: 'Open Session', arguments: [session.id] },
    };
  }
}
