// After a reload VS Code hands a chat tab back only once it comes into sight. Until then the tab has no page and
// shows nothing but its label, so each tab's label is stored with its session.
import { commands, TabInputWebview, window, type Tab } from 'vscode';
import type { Hitch } from './hitch';

export const CHAT_TAB = 'hitch.chatTab';
const LABELS = 'chatTabs';
const GROUPS = ['First', 'Second', 'Third', 'Fourth', 'Fifth', 'Sixth', 'Seventh', 'Eighth'];

/** VS Code puts a prefix of its own before the view type. */
export const isChatTab = (tab: Tab | undefined): boolean =>
  tab?.input instanceof TabInputWebview && tab.input.viewType.endsWith(CHAT_TAB);

/** No API reveals a tab by itself. */
export async function revealTab(tab: Tab): Promise<void> {
  const group = GROUPS[tab.group.viewColumn - 1];
  if (!group) return;
  await commands.executeCommand(`workbench.action.focus${group}EditorGroup`);
  await commands.executeCommand('workbench.action.openEditorAtIndex', tab.group.tabs.indexOf(tab));
}

export class SleepingTabs {
  private readonly labels: Map<string, string>;

  constructor(private readonly hitch: Hitch) {
    this.labels = new Map(Object.entries(hitch.context.workspaceState.get<Record<string, string>>(LABELS, {})));
  }

  /** Without a label, the session no longer has a tab. */
  note(id: string, label: string | undefined): void {
    if (this.labels.get(id) === label) return;
    if (label === undefined) this.labels.delete(id);
    else this.labels.set(id, label);
    this.hitch.background(this.hitch.context.workspaceState.update(LABELS, Object.fromEntries(this.labels)));
  }

  /** Whether a tab held this session, which was no draft. */
  knows(id: string): boolean {
    return this.labels.has(id);
  }

  has(id: string): boolean {
    return this.candidates(id).length > 0;
  }

  /** The tabs of which one may be this session's. Two sessions can have the same title. */
  candidates(id: string): Tab[] {
    const label = this.labels.get(id);
    return window.tabGroups.all.flatMap(({ tabs }) => tabs).filter((tab) => isChatTab(tab) && tab.label === label);
  }

  /** Closes the tabs of deleted sessions. One that cannot be told from another's closes when it wakes. */
  async closeDeleted(): Promise<void> {
    await this.hitch.loaded;
    for (const [id, label] of [...this.labels]) {
      if (this.hitch.sessions.get(id)) continue;
      const shared = [...this.labels].some(([other, its]) => other !== id && its === label);
      const tabs = this.candidates(id);
      if (tabs.length > (shared ? 0 : 1)) continue;
      this.note(id, undefined);
      await window.tabGroups.close(tabs, true);
    }
  }
}
