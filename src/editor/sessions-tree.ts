// The Sessions view: this workspace's conversations and what each is doing.
import { EventEmitter, ThemeColor, ThemeIcon, window, type TreeDataProvider, type TreeItem } from 'vscode';
import type { Phase } from '../core/messages';
import { plural } from '../core/plural';
import { describeTime } from '../core/wording';
import type { Session } from '../sessions/session';
import type { Attention, News } from './attention';
import type { Chat } from './chat';
import type { Hitch } from './hitch';
import type { Pending, Target } from './pending';
import { ageOf } from './words';

const BUSY: Record<Exclude<Phase, 'idle'>, { text: string; icon: string; color?: string }> = {
  queued: { text: 'waiting for another turn', icon: 'watch' },
  starting: { text: 'starting', icon: 'loading~spin' },
  working: { text: 'working', icon: 'loading~spin' },
  waiting: { text: 'needs your answer', icon: 'bell-dot', color: 'list.warningForeground' },
  stopping: { text: 'stopping', icon: 'loading~spin' },
};

const UNREADABLE = { text: 'cannot be opened', icon: 'warning', color: 'list.warningForeground' };

export function statusOf(
  { phase, summary, countdown }: Session,
  news?: News,
): { text: string; icon: string; color?: string } {
  if (phase !== 'idle') return BUSY[phase];
  if (countdown) return { text: `retrying at ${describeTime(countdown.until)}`, icon: 'watch' };
  const age = ageOf(summary.updatedAt);
  if (news === 'failed') return { text: `unread · failed ${age}`, icon: 'error', color: 'list.errorForeground' };
  if (news) return { text: `unread · finished ${age}`, icon: 'circle-filled', color: 'textLink.foreground' };
  if (summary.cut) return { text: `interrupted ${age}`, icon: 'debug-disconnect', color: 'list.warningForeground' };
  if (summary.last === 'failed') return { text: `failed ${age}`, icon: 'error', color: 'list.errorForeground' };
  return { text: age, icon: 'comment-discussion' };
}

export class SessionsTree implements TreeDataProvider<Target> {
  private readonly changes = new EventEmitter<undefined>();
  readonly onDidChangeTreeData = this.changes.event;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    private readonly chat: Chat,
    private readonly attention: Attention,
  ) {
    const view = window.createTreeView('hitch.sessions', { treeDataProvider: this });
    const update = () => this.changes.fire(undefined);
    hitch.own(
      attention.changed.on(() => {
        view.badge = attention.badge;
        update();
      }),
    );
    const clock = setInterval(() => view.visible && update(), 60_000);
    hitch.own(view, hitch.sessions.changed.on(update), pending.changed.on(update), chat.switched.on(update), {
      dispose: () => clearInterval(clock),
    });
  }

  async getChildren(): Promise<Target[]> {
    await this.hitch.loaded;
    return this.hitch.sessions.list().map((session) => ({ session }));
  }

  getTreeItem({ session }: Target): TreeItem {
    const shown = this.chat.slotOf(session) && 'textLink.foreground';
    const problem = this.hitch.sessions.problems.get(session);
    const { text, icon, color = shown } = problem ? UNREADABLE : statusOf(session, this.attention.newsOf(session));
    const files = this.pending.of(session).length;
    const facts = [text, files > 0 && `${plural(files, 'file')} to review`, session.summary.profile].filter(Boolean);
    return {
      id: session.id,
      label: session.title,
      description: facts.join(' · '),
      tooltip: [session.title, ...facts, ...(problem ? [problem] : [])].join('\n'),
      accessibilityInformation: { label: [session.title, ...facts].join(', ') },
      iconPath: new ThemeIcon(icon, color ? new ThemeColor(color) : undefined),
      contextValue: session.phase === 'idle' ? 'session' : 'session.busy',
      command: { command: 'hitch.openSession', title: 'Open Session', arguments: [session.id] },
    };
  }
}
