// An edit that waits for approval opens as a native diff of the whole file, and closes once it is answered.
// Where the harness allows it, the user can change the proposed side first.
import { basename } from 'node:path';
import { commands, window, workspace, Uri } from 'vscode';
import { serial } from '../core/serial';
import type { UserDecision } from '../sessions/gate';
import type { OpenApproval } from '../sessions/preview';
import type { Session } from '../sessions/session';
import type { Chat } from './chat';
import { bytesOf } from './encoding';
import type { Hitch } from './hitch';
import { rescue } from './reload';
import { isChatTab } from './sleeping-tabs';
import { Versions } from './versions';

interface PreviewKey {
  session: string;
  /** A harness numbers its approvals anew each time it starts. */
  turn: string | undefined;
  approval: string;
  path: string;
  side: 'before' | 'after';
}

/** The proposals that the user has changed and saved, in Base64 by URI. They outlive a reload, to be rescued. */
const SAVED = 'savedProposals';

type Answer = Omit<UserDecision, 'content'>;

/** After a reload a tab looks clean until the editor has brought its unsaved text back, which closing it would lose. */
const RESTORING_MS = 10_000;

/** An editor group, or a new one, where a diff covers no chat tab. */
function columnBesideChats(): number {
  const { activeTabGroup, all } = window.tabGroups;
  return [activeTabGroup, ...all].find(({ activeTab }) => !isChatTab(activeTab))?.viewColumn ?? all.length + 1;
}

export class ApprovalDiffs {
  private readonly versions: Versions<PreviewKey> = new Versions<PreviewKey>(
    'hitch-preview',
    (key) => this.savedOf(key) ?? this.proposalOf(key),
    {
      // Also once it is answered: a tab with unsaved text closes without a question only after a save.
      allows: (key) => key.side === 'after' && (this.approvalOf(key)?.request.amendable ?? true),
      write: (key, bytes) => this.store(key, bytes),
    },
  );
  private readonly announced = new WeakSet<object>();
  /** Proposals that are being answered, and those whose changed text the answer has used or turned down. */
  private readonly fates = new Map<string, 'deciding' | 'settled'>();
  private readonly inTurn = serial();
  private restoring = true;
  /** The proposals opened while restoring, which are not from before the reload. */
  private readonly opened = new Set<string>();

  constructor(
    private readonly hitch: Hitch,
    private readonly chat: Chat,
  ) {
    const update = (...sessions: (Session | undefined)[]) => hitch.background(this.update(sessions));
    const restored = setTimeout(() => {
      this.restoring = false;
      update();
    }, RESTORING_MS);
    hitch.own(
      { dispose: () => clearTimeout(restored) },
      this.versions.register(hitch.front),
      hitch.sessions.changed.on(update),
      chat.switched.on(() => update(...chat.slots.map(({ session }) => session))),
      // Tabs come back after a reload, and a diff may finish opening after it was answered.
      window.tabGroups.onDidChangeTabs(({ opened, changed }) => opened.length + changed.length > 0 && update()),
    );
    update();
  }

  async open(session: Session, approval: string, path: string, preserveFocus = false): Promise<void> {
    const key = this.keyOf(session, approval, path);
    if (!this.approvalOf(key)) return;
    if (this.restoring) this.opened.add(this.idOf(key));
    const title = `${basename(path)} (Proposed Edit)`;
    const sides = [this.uriOf(key, 'before'), this.uriOf(key, 'after')];
    await commands.executeCommand('vscode.diff', ...sides, title, {
      preserveFocus,
      preview: false,
      viewColumn: columnBesideChats(),
    });
  }

  /** The approval of the diff at `uri` or in the active tab, or else the chat's oldest. */
  meant(uri?: unknown): [session: Session, id: string] | undefined {
    const key = this.versions.keyOf(uri) ?? this.versions.keyIn(window.tabGroups.activeTabGroup.activeTab?.input);
    if (key && !this.approvalOf(key)) return undefined;
    const session = key ? this.hitch.sessions.get(key.session) : this.chat.session;
    const id = key?.approval ?? session?.gate?.approvals.keys().next().value;
    return session && id !== undefined ? [session, id] : undefined;
  }

  /** Allows what the diff shows, with the user's changes to it. */
  async decide(session: Session, id: string, answer: Answer): Promise<void> {
    const { gate } = session;
    const approval = gate?.approvals.get(id);
    const [preview] = approval?.request.amendable ? approval.previews : [];
    if (!preview) return void (await gate?.decide(id, answer));

    const key = this.keyOf(session, id, preview.path);
    const content = answer.allow ? await this.amendment(key) : undefined;
    this.fates.set(this.idOf(key), 'deciding');
    let outcome;
    try {
      outcome = await gate?.decide(id, { ...answer, content });
    } finally {
      if (outcome === 'allowed' || outcome === 'rejected') this.fates.set(this.idOf(key), 'settled');
      else this.fates.delete(this.idOf(key));
      await this.closeAnswered();
    }
  }

  private keyOf(session: Session, approval: string, path: string): PreviewKey {
    return { session: session.id, turn: session.journal.transcript.turn?.id, approval, path, side: 'after' };
  }

  private uriOf(key: PreviewKey, side: PreviewKey['side']): Uri {
    return this.versions.uri({ ...key, side });
  }

  private idOf(key: PreviewKey): string {
    return this.versions.uri(key).toString();
  }

  private approvalOf(key: PreviewKey): OpenApproval | undefined {
    const session = this.hitch.sessions.get(key.session);
    const approval = session?.gate?.approvals.get(key.approval);
    return approval && session?.journal.transcript.turn?.id === key.turn ? approval : undefined;
  }

  private proposalOf(key: PreviewKey): Buffer | undefined {
    return this.approvalOf(key)?.previews.find(({ path }) => path === key.path)?.diff?.[key.side] ?? undefined;
  }

  private get saved(): Record<string, string> {
    return this.hitch.context.workspaceState.get(SAVED, {});
  }

  private savedOf(key: PreviewKey): Buffer | undefined {
    const text = this.saved[this.idOf(key)];
    return text === undefined ? undefined : Buffer.from(text, 'base64');
  }

  private store(key: PreviewKey, bytes: Buffer | undefined): PromiseLike<void> {
    const others = Object.entries(this.saved).filter(([id]) => id !== this.idOf(key));
    const own = bytes ? [[this.idOf(key), bytes.toString('base64')]] : [];
    return this.hitch.context.workspaceState.update(SAVED, Object.fromEntries([...others, ...own]));
  }

  private async amendment(key: PreviewKey): Promise<string | undefined> {
    const id = this.idOf(key);
    const open = workspace.textDocuments.find(({ uri }) => uri.toString() === id);
    if (!open?.isDirty && !this.savedOf(key)) return undefined;
    const proposal = this.proposalOf(key);
    const bytes = await bytesOf(open ?? (await workspace.openTextDocument(this.versions.uri(key))), proposal);
    return proposal?.equals(bytes) ? undefined : bytes.toString();
  }

  /** Text that the user wrote into a proposal outlives an approval that was never answered. */
  private async release(key: PreviewKey): Promise<void> {
    const id = this.idOf(key);
    const document = await workspace.openTextDocument(this.versions.uri(key));
    const why = `Your version of ${basename(key.path)} was not applied: the file or the agent had moved on.`;
    if (!this.fates.has(id)) await rescue(document.getText(), document, why);
    this.fates.set(id, 'settled');
    if (document.isDirty) await document.save();
    await this.store(key, undefined);
  }

  private closeAnswered(): Promise<void> {
    const isAnswered = (key: PreviewKey) => !this.approvalOf(key) && this.fates.get(this.idOf(key)) !== 'deciding';
    const answered = () =>
      this.versions
        .tabs()
        .map(({ tab, key }) => ({ tab, key: { ...key, side: 'after' as const } }))
        .filter(({ key }) => isAnswered(key));
    const run = async () => {
      for (const { tab, key } of answered()) if (tab.isDirty) await this.release(key);
      // Also those whose tab the user has closed.
      const saved = Object.keys(this.saved).flatMap((id) => this.versions.keyOf(Uri.parse(id)) ?? []);
      for (const key of saved) if (isAnswered(key)) await this.release(key);
      const mayGetText = (key: PreviewKey) =>
        this.restoring && !this.fates.has(this.idOf(key)) && !this.opened.has(this.idOf(key));
      const tabs = answered().flatMap(({ tab, key }) => (tab.isDirty || mayGetText(key) ? [] : tab));
      // The user may have closed one meanwhile.
      if (tabs.length > 0) await window.tabGroups.close(tabs, true).then(undefined, () => undefined);
    };
    return this.inTurn(run);
  }

  private async update(sessions: (Session | undefined)[]): Promise<void> {
    await this.closeAnswered();
    for (const session of sessions) {
      const slot = this.chat.slotOf(session);
      // The diff of a tab in the background would come without its question.
      if (!session || session.approver || !(slot === this.chat.side || slot?.visible)) continue;
      const [oldest] = session.gate?.approvals.values() ?? [];
      if (!oldest || this.announced.has(oldest)) continue;
      this.announced.add(oldest);
      const first = oldest.previews.find(({ diff }) => diff);
      if (first) await this.open(session, oldest.request.id, first.path, true);
    }
  }
}
