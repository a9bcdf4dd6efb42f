// What differs between ACP agents. A known agent fills this in, in a folder of its own.
import type {
  ClientContext,
  ContentBlock,
  CreateElicitationRequest,
  CreateElicitationResponse,
  NewSessionRequest,
  PermissionOption,
  ReadTextFileRequest,
  RequestError,
  RequestPermissionResponse,
  SessionNotification,
  SessionUpdate,
  ToolCallUpdate,
  WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { Action, Answers, Decision, Event, Question, ToolCall, ToolStatus, TurnEnd } from '../../core/events';
import type { Failure } from '../../core/failure';
import type { Launch, Login, Model } from '../harness';
import type { PromptResult } from './wire';

export interface Agent {
  name: string;
  /** Its harness has a `signIn`, which a failure can offer. */
  canSignIn: boolean;
  /** The vendor's usual variables for a key, if the agent does not use them. */
  unusedKeys?: string[];
  /** Called once for each process, so the hooks may share state. @throws FailureError for a wrong profile. */
  prepare(launch: Launch): Setup | Promise<Setup>;
}

export interface Setup extends Quirks {
  /** After the command's own. */
  args: string[];
  /** The whole environment. */
  env: Record<string, string>;
  /** Where the process starts, if not in the session's folder. */
  cwd?: string;
}

/** Without a hook, the agent is taken to follow the protocol. A hook's `standard` is what that would give. */
export interface Quirks {
  /** Goes over Hitch's own when a session is made, resumed or loaded. */
  sessionParams?: Partial<NewSessionRequest>;
  /** Whether images reach the model, whatever the agent advertises. */
  images?: boolean;
  /** The mode to put it back in before each prompt, where its model can enter a planning mode that outlasts the turn. */
  plainMode?: string;
  /** A hook ends the turns that the agent begins by itself, also after Stop. Otherwise silence does. */
  endsOwnTurns?: boolean;
  /** The agent's model is told an error of Hitch's only if that is bare text. */
  bareErrors?: boolean;
  /** Shown as the next turn begins, and then taken off the list. */
  notices?: { level: 'info' | 'warning'; text: string }[];
  /** Commands that must not reach it, listed or not, each with words that follow "because". */
  withheld?: ReadonlyMap<string, string>;
  /** Folders of skills that it offers to its model and not as commands, beside the profile's. */
  skillFolders?: string[];
  /** The prompt "/compact" does all that `Connection.compact` promises. */
  compacts?: boolean;

  /**
   * Takes over the opening, and so resuming and forking.
   * `standard` resumes the thread that it is given if it can, and else begins anew.
   * `resume` never begins anew, and throws if the agent is signed out.
   */
  open?(
    standard: (thread?: string) => Promise<Opening>,
    rpc: ClientContext,
    resume: (thread: string) => Promise<Opening | undefined>,
  ): Promise<Opening>;
  /** Runs before the profile's model and effort are set. @throws FailureError */
  opened?(session: OpenSession, turns: Turns): void | Promise<void>;
  models?(standard: Model[], session: OpenSession): Model[] | Promise<Model[]>;
  setModel?(id: string, standard: (id: string) => Promise<void>, session: OpenSession): Promise<void>;
  setEffort?(effort: string, standard: (effort: string) => Promise<void>, session: OpenSession): Promise<void>;
  login?(session: OpenSession): Login | Promise<Login>;
  contextSize?(session: OpenSession): Promise<number | undefined>;

  /**
   * Stands around `session/prompt`. It may change the blocks, send more than once, emit usage or a `thread` event,
   * and return another result. @throws FailureError or RequestError to fail the turn.
   */
  prompt?(blocks: ContentBlock[], send: Send, turn: OpenTurn): Promise<PromptResult>;
  /** As `Connection.steer`. */
  steer?(blocks: ContentBlock[], turn: OpenTurn): Promise<boolean>;
  /** For an error in answer to the handshake or a prompt. */
  failure?(error: RequestError, standard: Failure): Failure;

  /** The updates to show in place of this one. Those of other sessions come here too, and are otherwise dropped. */
  updates?(notification: SessionNotification, turns: Turns): SessionUpdate[];
  /** How a call looks, from all that has been said of it. Undefined gives it no row. */
  tool?(call: ToolCallUpdate, standard: ToolView): ToolView | undefined;
  /** What a permission request is for. Make an edit `amendable` only if the agent will write it through Hitch. */
  action?(call: ToolCallUpdate, standard: Action): Action;
  /** Stands around a permission request. `standard` shows the call, and asks for an approval or a choice. */
  permission?(
    request: Permission,
    standard: (request: Permission) => Promise<RequestPermissionResponse>,
    turn: OpenTurn,
  ): Promise<RequestPermissionResponse>;
  /** Stands around a write. `standard` asks, unless an approval covers it, and writes. @throws RequestError */
  write?(
    request: WriteTextFileRequest,
    standard: () => Promise<void>,
    turns: Turns,
    withdrawn: AbortSignal,
  ): Promise<void>;
  /** With this, the agent is told that it may read through Hitch. @throws RequestError */
  read?(request: ReadTextFileRequest): Promise<string>;
  /** With this, the agent is told that it may ask by forms. */
  elicit?(
    request: CreateElicitationRequest,
    turn: OpenTurn,
    withdrawn: AbortSignal,
  ): Promise<CreateElicitationResponse>;
  /** Answers a method that the client does not know. Undefined is "method not found". */
  request?(method: string, params: unknown, turns: Turns, withdrawn: AbortSignal): Promise<unknown> | undefined;
  notification?(method: string, params: unknown, turns: Turns): void;

  /** Runs after `session/cancel`, to end what that leaves running. */
  interrupted?(session: OpenSession, turn: OpenTurn): Promise<void>;
  /** Runs before `session/close` and the end of the input. All three together have about a second. */
  closing?(session: OpenSession): Promise<void>;
  /** The process has gone, whether asked to or not, and also if it never opened a session. */
  gone?(): void;
  /** Removes an ephemeral conversation once the process has gone. Without this, the agent must offer `session/delete`. */
  forget?(): Promise<void>;
}

export type Send = (blocks: ContentBlock[]) => Promise<PromptResult>;

export interface ToolView {
  row: ToolCall;
  /** All of it so far. A command's is shown as it grows. */
  output?: string;
  /** Set once the call has ended. */
  status?: 'completed' | 'failed';
  exitCode?: number;
}

export interface Permission {
  /** All that has been said of the call, this request included. */
  call: ToolCallUpdate;
  options: PermissionOption[];
  sessionId: string;
  withdrawn: AbortSignal;
}

export interface Opening {
  readonly id: string;
  readonly resumed: boolean;
  /** The agent's answers to `initialize` and to the request that opened the session, as they came. */
  readonly answers: { initialize: unknown; session: unknown };
}

export interface OpenSession extends Opening {
  readonly rpc: ClientContext;
  /** @throws RequestError */
  setOption(configId: string, value: string): Promise<void>;
}

export interface Turns {
  /** Unknown until the session is open. */
  sessionId(): string | undefined;
  running(): OpenTurn | undefined;
  /** The running turn, or else a new one that the agent has begun by itself. @throws RequestError without a session */
  wake(): OpenTurn;
}

export interface OpenTurn {
  readonly prompted: boolean;
  readonly over: boolean;
  /** The user has asked for it to stop, so it ends as `stopped` whatever else is said. */
  readonly stopping: boolean;
  emit(event: Event): void;
  /** @param parent the agent's id for the call of the sub-agent that the update comes from */
  show(update: SessionUpdate, parent?: string): void;
  /** Whatever the agent says next is another message. */
  endMessage(): void;
  /** All that has been said of a call that is still running. */
  callOf(toolCallId: string): ToolCallUpdate | undefined;
  /** Undefined once nobody waits for the user any more. A rejection ends the call's row. */
  approve(action: Action, toolCallId?: string, withdrawn?: AbortSignal): Promise<Decision | undefined>;
  /** Empty if the user skipped it, and undefined once nobody waits any more. */
  ask(questions: Question[], withdrawn?: AbortSignal): Promise<Answers | undefined>;
  /** Ends a call's row, whatever the agent says of it later. */
  endCall(toolCallId: string, status: ToolStatus, output?: string): void;
  /** The latest running call that edits a file. */
  editOf(file: string): string | undefined;
  readOf(file: string): string | undefined;
  end(end: TurnEnd): void;
}
