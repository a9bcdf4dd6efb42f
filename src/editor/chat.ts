// Which session the chat shows, and the state around its conversation.
import { commands, window, workspace } from 'vscode';
import { Emitter } from '../core/emitter';
import type { ChatState } from '../core/messages';
import { NO_AGENT, type KnownAgent } from '../sessions/profiles';
import type { Session } from '../sessions/session';
import { UNTRUSTED } from '../sessions/turn';
import { NO_FOLDER, type Hitch } from './hitch';
import { countOf, type Pending } from './pending';
import type { HarnessStatus } from './setup/status';
import { workspaceFolders } from './uris';

const SHOWN = 'shownSession';

export class Chat {
  /** Another session is shown. */
  readonly switched = new Emitter();
  readonly changed = new Emitter();
  /** Absent until the chat is first opened, and without a folder. */
  session: Session | undefined;
  agents: KnownAgent[] | undefined;
  visible = false;
  private opening: Promise<void> | undefined;
  /** Until the user picks a profile for a draft, it follows the default. */
  private followsDefault = false;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    status: HarnessStatus,
  ) {
    const look = () => this.opening && hitch.background(this.look());
    hitch.own(
      hitch.sessions.changed.on((session) => this.onSessionChanged(session)),
      pending.changed.on(() => this.changed.fire()),
      workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('hitch') && look()),
      status.refreshed.on(look),
      workspace.onDidGrantWorkspaceTrust(look),
      // The user may be back from installing an agent.
      window.onDidChangeWindowState(({ focused }) => focused && this.agents?.some((a) => !a.installed) && look()),
      workspace.onDidChangeWorkspaceFolders(() => {
        if (this.opening && (this.session?.isDraft ?? true)) hitch.background(this.startNew());
      }),
    );
  }

  /** Restores the session that was last shown. Nothing is looked for or read before this is called. */
  open(): Promise<void> {
    return (this.opening ??= this.restore());
  }

  show(session: Session | undefined): void {
    // Reading the journal may fail, and then nothing should have changed.
    session?.journal.refresh();
    const previous = this.session;
    this.session = session;
    this.followsDefault = false;
    if (previous?.isDraft && previous !== session) this.hitch.background(this.hitch.sessions.delete(previous));
    this.remember();
    this.switched.fire();
    this.changed.fire();
  }

  async startNew(): Promise<void> {
    this.show(workspaceFolders().length > 0 ? this.hitch.createSession('') : undefined);
    this.followsDefault = true;
    await this.look();
  }

  chooseProfile(profile: string): void {
    this.followsDefault = false;
    if (this.session && profile !== this.session.settings.profile) {
      // A model and its effort belong to their profile. A mode means the same everywhere, so the user's choice stays.
      this.session.configure({ profile, mode: this.session.settings.mode });
    }
  }

  state(): ChatState {
    const { session, agents } = this;
    const settings = session?.settings;
    const choice = settings?.profile ? this.hitch.host.profiles.choice(settings.profile) : undefined;
    const profile = choice && !choice.problem ? choice.profile : undefined;
    const noAgent = agents && session && !choice ? NO_AGENT : undefined;
    return {
      session: session?.id,
      phase: session?.phase ?? 'idle',
      waitsFor: session?.phase === 'queued' ? this.hitch.sessions.ahead(session) : undefined,
      folders: session?.summary.folders ?? [],
      profile: choice?.name,
      model: settings?.model ?? profile?.model,
      effort: settings?.effort ?? profile?.effort,
      mode: settings?.mode ?? profile?.mode ?? 'edit',
      problem: !session ? NO_FOLDER : !workspace.isTrusted ? UNTRUSTED : (choice?.problem ?? noAgent),
      agents,
      changes: countOf(this.pending.of(session)),
      comments: session?.summary.comments ?? 0,
      queue: session?.journal.transcript.queue ?? [],
      meter: session?.journal.transcript.meter ?? {},
    };
  }

  /** Looks for installed agents, and gives a draft the default profile. */
  async look(): Promise<void> {
    const { profiles } = this.hitch.host;
    // Looking runs the user's login shell, and nothing runs in an untrusted workspace.
    if (!workspace.isTrusted) return this.changed.fire();
    const agents = profiles.agents();
    const profile = (await profiles.defaultName()) ?? '';
    const { session } = this;
    if (session?.isDraft && this.followsDefault && session.settings.profile !== profile) {
      session.configure({ profile, mode: session.settings.mode });
    }
    this.changed.fire();
    this.agents = await agents;
    this.changed.fire();
  }

  private async restore(): Promise<void> {
    const { hitch } = this;
    await hitch.loaded;
    const id = hitch.context.workspaceState.get<string>(SHOWN);
    const session = this.session ?? (id === undefined ? hitch.sessions.list()[0] : hitch.sessions.get(id));
    try {
      if (session) this.show(session);
    } catch (error) {
      void window.showErrorMessage((error as Error).message);
    }
    hitch.background(this.session ? this.look() : this.startNew());
  }

  private remember(): void {
    const { session } = this;
    const { workspaceState } = this.hitch.context;
    if (session && workspaceState.get(SHOWN) !== session.id)
      this.hitch.background(workspaceState.update(SHOWN, session.id));
    void commands.executeCommand('setContext', 'hitch.working', (session?.phase ?? 'idle') !== 'idle');
    void commands.executeCommand('setContext', 'hitch.asking', (session?.gate?.approvals.size ?? 0) > 0);
  }

  private onSessionChanged(session: Session | undefined): void {
    if (this.session && !this.hitch.sessions.get(this.session.id)) {
      this.session = undefined;
      this.hitch.background(this.startNew());
    } else if (session && session === this.session) {
      this.remember();
      this.changed.fire();
    } else if (this.session?.phase === 'queued') {
      this.changed.fire();
    }
  }
}
