// Which session each chat shows, and which chat the user used last. A session is in one chat at a time.
import { window, workspace } from 'vscode';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import type { ChatState } from '../core/messages';
import type { KnownAgent } from '../sessions/profiles';
import type { Session } from '../sessions/session';
import { Slot } from './chat-slot';
import { setContext } from './context-keys';
import type { Hitch } from './hitch';
import type { Pending } from './pending';
import type { HarnessStatus } from './setup/status';
import { SleepingTabs } from './sleeping-tabs';
import { plain } from './words';

const SHOWN = 'shownSession';

export class Chat {
  /** A chat shows another session, has come into sight or left it, or is now the one used last. */
  readonly switched = new Emitter();
  /** The session of this tab was deleted. */
  readonly orphaned = new Emitter<Slot>();
  readonly side: Slot;
  /** The side bar and the tabs, the one used last first. */
  slots: Slot[] = [];
  agents: KnownAgent[] | undefined;
  readonly sleeping: SleepingTabs;
  private readonly everShown = new WeakSet<Session>();
  private opening: Promise<void> | undefined;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    status: HarnessStatus,
  ) {
    this.side = this.add();
    this.sleeping = new SleepingTabs(hitch);
    const look = () => (this.opening !== undefined || this.slots.length > 1) && hitch.background(this.look());
    hitch.own(
      hitch.sessions.changed.on((session) => this.onSessionChanged(session)),
      this.switched.on(() => this.remember()),
      pending.changed.on(() => this.refresh()),
      hitch.host.rests.changed.on(() => this.refresh()),
      workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('hitch') && look()),
      status.refreshed.on(look),
      workspace.onDidGrantWorkspaceTrust(look),
      // The user may be back from installing an agent.
      window.onDidChangeWindowState(({ focused }) => focused && this.agents?.some((a) => !a.installed) && look()),
      workspace.onDidChangeWorkspaceFolders(() => {
        const opened = this.slots.filter((slot) => slot !== this.side || this.opening !== undefined);
        for (const slot of opened) if (slot.session?.isDraft ?? true) slot.startNew(slot.session?.copy !== undefined);
        look();
      }),
    );
  }

  /** The chat that the user used last, which commands mean. */
  get current(): Slot {
    return this.slots[0] ?? this.side;
  }

  get session(): Session | undefined {
    return this.current.session;
  }

  state(): ChatState {
    return this.current.state();
  }

  chooseProfile(profile: string): void {
    this.current.chooseProfile(profile);
  }

  slotOf(session: Session | undefined): Slot | undefined {
    return session && this.slots.find((slot) => slot.session === session);
  }

  /** Whether a chat of this window has shown it. If not, it is an API caller's. */
  wasShown(session: Session): boolean {
    return this.everShown.has(session);
  }

  /** Restores the session that the side bar last showed. Nothing is looked for or read before this is called. */
  open(): Promise<void> {
    return (this.opening ??= this.restore());
  }

  /** Turns to the chat that has the session, or else puts it in the side bar. */
  show(session: Session): void {
    const slot = this.slotOf(session) ?? this.side;
    slot.show(session);
    this.use(slot);
  }

  /** In the side bar: a tab keeps its session. */
  async startNew(isolated = false): Promise<void> {
    this.side.startNew(isolated);
    this.use(this.side);
    await this.look();
  }

  add(): Slot {
    const slot = new Slot(this.hitch, this.pending, () => this.agents);
    this.slots = [...this.slots, slot];
    slot.switched.on(() => {
      if (slot.session) this.everShown.add(slot.session);
      this.switched.fire();
    });
    return slot;
  }

  /** Its session works on. */
  remove(slot: Slot): void {
    this.slots = this.slots.filter((each) => each !== slot);
    slot.show(undefined);
    this.switched.fire();
  }

  use(slot: Slot): void {
    if (slot === this.current || !this.slots.includes(slot)) return;
    this.slots = [slot, ...this.slots.filter((each) => each !== slot)];
    this.switched.fire();
  }

  setVisible(slot: Slot, visible: boolean): void {
    if (slot.visible === visible) return;
    slot.visible = visible;
    this.switched.fire();
  }

  /** Looks for installed agents, and gives drafts the default profile. */
  async look(): Promise<void> {
    const { profiles } = this.hitch.host;
    // Looking runs the user's login shell, and nothing runs in an untrusted workspace.
    if (!workspace.isTrusted) return this.refresh();
    const agents = profiles.agents();
    const profile = (await profiles.defaultName()) ?? '';
    for (const slot of this.slots) slot.followDefault(profile);
    this.refresh();
    this.agents = await agents;
    this.refresh();
  }

  private refresh(): void {
    for (const slot of this.slots) slot.changed.fire();
  }

  private async restore(): Promise<void> {
    const { hitch, side } = this;
    await hitch.loaded;
    const id = hitch.context.workspaceState.get<string>(SHOWN);
    const last = id === undefined ? hitch.sessions.list().find(({ ephemeral }) => !ephemeral) : hitch.sessions.get(id);
    try {
      if (!side.session && last && !this.slotOf(last) && !this.sleeping.has(last.id)) side.show(last);
    } catch (error) {
      void window.showErrorMessage(plain(messageOf(error)));
    }
    if (!side.session) side.startNew();
    hitch.background(this.look());
  }

  private remember(): void {
    const shown = this.side.session;
    const { workspaceState } = this.hitch.context;
    if (shown && !shown.ephemeral && workspaceState.get(SHOWN) !== shown.id)
      this.hitch.background(workspaceState.update(SHOWN, shown.id));
    const { session } = this;
    setContext('hitch.working', (session?.phase ?? 'idle') !== 'idle');
    setContext('hitch.asking', (session?.gate?.approvals.size ?? 0) > 0);
  }

  private onSessionChanged(session: Session | undefined): void {
    for (const slot of this.slots) {
      if (!slot.session) continue;
      if (this.hitch.sessions.get(slot.session.id)) {
        const concerns = slot.session === session || slot.session.id === session?.summary.parent;
        if (concerns || slot.session.phase === 'queued') slot.changed.fire();
        continue;
      }
      slot.session = undefined;
      if (slot !== this.side) {
        this.orphaned.fire(slot);
      } else {
        slot.startNew();
        this.hitch.background(this.look());
      }
    }
    if (session && session === this.session) this.remember();
  }
}
