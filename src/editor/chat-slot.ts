// One place that shows a session, the side bar or a tab, and the state around its conversation.
import { workspace } from 'vscode';
import { Emitter } from '../core/emitter';
import type { ChatState } from '../core/messages';
import { stricter } from '../core/mode';
import { waitingPrompt } from '../sessions/fork';
import { NO_AGENT, type KnownAgent } from '../sessions/profiles';
import type { Session } from '../sessions/session';
import { needsCopy } from '../sessions/site';
import { UNTRUSTED } from '../sessions/turn';
import { NO_FOLDER, type Hitch } from './hitch';
import { countOf, type Pending } from './pending';
import { workspaceFolders } from './uris';

export class Slot {
  /** Another session is shown. */
  readonly switched = new Emitter();
  readonly changed = new Emitter();
  /** Absent until the chat is first opened, and without a folder. */
  session: Session | undefined;
  visible = false;
  /** Until the user picks a profile for a draft, it follows the default. */
  private followsDefault = false;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    private readonly agents: () => KnownAgent[] | undefined,
  ) {}

  /** A draft that it showed is given up. */
  show(session: Session | undefined): void {
    // Reading the journal may fail, and then nothing should have changed.
    session?.journal.refresh();
    const previous = this.session;
    if (previous === session) return;
    this.session = session;
    this.followsDefault = false;
    if (previous?.isDraft) this.hitch.background(this.hitch.sessions.abandon(previous));
    this.switched.fire();
  }

  /** A draft that is made isolated keeps the profile, model and mode that were chosen for it. */
  startNew(isolated = false): void {
    const { hitch, session } = this;
    const kept = isolated && session?.isDraft ? session.settings : undefined;
    const followsDefault = !kept || this.followsDefault;
    const create = () => hitch.sessions.create({ ...hitch.placeOf(), settings: kept ?? { profile: '' }, isolated });
    this.show(workspaceFolders().length > 0 ? create() : undefined);
    this.followsDefault = followsDefault;
  }

  /** Takes over the session of `other`, which starts a new one. */
  takeFrom(other: Slot): void {
    const { session, followsDefault } = other;
    this.show(session);
    this.followsDefault = followsDefault;
    other.session = undefined;
    other.startNew();
  }

  chooseProfile(profile: string): void {
    this.followsDefault = false;
    this.configure(profile);
  }

  followDefault(profile: string): void {
    if (this.session?.isDraft && this.followsDefault) this.configure(profile);
  }

  state(): ChatState {
    const { session } = this;
    const agents = this.agents();
    const settings = session?.settings;
    const choice = settings?.profile ? this.hitch.host.profiles.choice(settings.profile) : undefined;
    const profile = choice && !choice.problem ? choice.profile : undefined;
    const noAgent = agents && session && !choice ? NO_AGENT : undefined;
    return {
      session: session?.id,
      phase: session?.phase ?? 'idle',
      waitsFor: session?.phase === 'queued' ? this.hitch.sessions.ahead(session) : undefined,
      status: session?.status,
      helpers: session?.helpers,
      canIsolate: session && waitingPrompt(session) && true,
      copy: session?.isolated && {
        ready: session.phase !== 'copying' && !session.isDraft,
        applied: session.isolated.applied,
      },
      readOnly: session?.summary.readOnly,
      folders: session?.summary.folders ?? [],
      profile: choice?.name,
      standIn: session?.standIn,
      countdown: session?.countdown,
      model: settings?.model ?? profile?.model,
      effort: settings?.effort ?? profile?.effort,
      mode: stricter(settings?.mode ?? profile?.mode ?? 'edit', session?.ceiling() ?? 'auto'),
      problem: !session ? NO_FOLDER : !workspace.isTrusted ? UNTRUSTED : (choice?.problem ?? noAgent),
      agents,
      changes: countOf(this.pending.of(session)),
      comments: session?.summary.comments ?? 0,
      queue: session?.journal.transcript.queue ?? [],
      meter: session?.journal.transcript.meter ?? {},
    };
  }

  private configure(profile: string): void {
    if (!this.session || profile === this.session.settings.profile) return;
    // A model and its effort belong to their profile. A mode means the same everywhere, so the user's choice stays.
    this.session.configure({ profile, mode: this.session.settings.mode });
    const choice = this.hitch.host.profiles.choice(profile);
    if (this.session.isDraft && !this.session.copy && choice && !choice.problem && needsCopy(choice.profile))
      this.startNew(true);
  }
}
