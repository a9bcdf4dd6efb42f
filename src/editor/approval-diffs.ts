// An edit that waits for approval opens as a native diff of the whole file, and closes once it is answered.
import { basename } from 'node:path';
import { commands, window } from 'vscode';
import type { OpenApproval } from '../sessions/preview';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import type { Hitch } from './hitch';
import { plain } from './words';
import { Versions } from './versions';

interface PreviewKey {
  session: string;
  /** A harness numbers its approvals anew each time it starts. */
  turn: string | undefined;
  approval: string;
  path: string;
  side: 'before' | 'after';
}

export class ApprovalDiffs {
  private readonly versions = new Versions<PreviewKey>('hitch-preview', (key) => {
    return this.approvalOf(key)?.previews.find(({ path }) => path === key.path)?.diff?.[key.side] ?? undefined;
  });
  private readonly announced = new WeakSet<object>();

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
  ) {
    const update = (session: Session | undefined) => hitch.background(this.update(session));
    hitch.own(
      this.versions.register(),
      hitch.sessions.changed.on(update),
      chat.switched.on(() => update(chat.session)),
      // Tabs come back after a reload, and a diff may finish opening after it was answered.
      window.tabGroups.onDidChangeTabs(
        ({ opened, changed }) => opened.length + changed.length > 0 && update(undefined),
      ),
    );
    update(undefined);
  }

  async open(session: Session, approval: string, path: string, preserveFocus = false): Promise<void> {
    const key = { session: session.id, turn: session.journal.transcript.turn?.id, approval, path };
    if (!this.approvalOf(key)) return;
    const [before, after] = (['before', 'after'] as const).map((side) => this.versions.uri({ ...key, side }));
    const title = `${basename(path)} (Proposed Edit)`;
    await commands.executeCommand('vscode.diff', before, after, title, { preserveFocus, preview: false });
  }

  /** Answers the approval of the diff at `uri` or in the active tab, or else the chat's oldest. */
  async decide(allow: boolean, uri?: unknown): Promise<void> {
    const active = window.tabGroups.activeTabGroup.activeTab;
    const key = this.versions.keyOf(uri) ?? this.versions.tabs().find(({ tab }) => tab === active)?.key;
    if (key && !this.approvalOf(key)) return;
    const gate = (key ? this.hitch.sessions.get(key.session) : this.chat.session)?.gate;
    const id = key?.approval ?? gate?.approvals.keys().next().value;
    if (id !== undefined) await gate?.decide(id, { allow });
  }

  private approvalOf(key: Omit<PreviewKey, 'side'>): OpenApproval | undefined {
    const session = this.hitch.sessions.get(key.session);
    const approval = session?.gate?.approvals.get(key.approval);
    return approval && session?.journal.transcript.turn?.id === key.turn ? approval : undefined;
  }

  private async update(session: Session | undefined): Promise<void> {
    const answered = this.versions.tabs().filter(({ key }) => !this.approvalOf(key));
    if (answered.length > 0)
      void window.tabGroups
        .close(
          answered.map(({ tab }) => tab),
          true,
        )
        .then(undefined, () => undefined);

    const gate = session?.gate;
    if (!session || !gate) return;
    const [oldest] = session.approver ? [] : gate.approvals.values();
    if (session !== this.chat.session) {
      if (oldest || gate.questions.size > 0) await this.callUser(session, gate);
      return;
    }
    if (!oldest || this.announced.has(oldest)) return;
    this.announced.add(oldest);
    const first = oldest.previews.find(({ diff }) => diff);
    if (first) await this.open(session, oldest.request.id, first.path, true);
  }

  /** A session that is not in the chat asks once a turn to be shown. An empty chat simply shows it. */
  private async callUser(session: Session, turn: object): Promise<void> {
    if (this.announced.has(turn)) return;
    this.announced.add(turn);
    if (this.chat.session?.isDraft ?? true) this.chat.show(session);
    if (this.chat.session === session && this.chat.visible) return;
    if (await window.showInformationMessage(`"${plain(session.title)}" is waiting for your answer.`, 'Show')) {
      await commands.executeCommand('hitch.openSession', { session });
    }
  }
}
