// What a turn is given.
import type { Copy } from '../changes/copies/copy';
import type { SessionChanges } from '../changes/session-changes';
import type { Message } from '../core/attachments';
import type { Settings } from '../core/journal';
import type { Mode } from '../core/mode';
import type { Output } from '../tools/output';
import type { Agent } from './agent';
import type { Approver } from './gate';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import type { Verify } from './project';
import type { ToolAccess } from './tool-access';

export interface TurnOptions {
  host: SessionHost;
  dir: string;
  journal: Journal;
  agent: Agent;
  tools: ToolAccess;
  changes: SessionChanges;
  /** The user's folders, and the copy of them if the session is isolated. */
  origins: string[];
  copy: Copy | undefined;
  ephemeral: boolean;
  settings: () => Settings;
  /** The loosest mode that the session may work in, whatever its settings say. */
  ceiling: () => Mode;
  approver(): Approver | undefined;
  onPhase(): void;
  onText(text: string): void;
  onFiles(): void;
}

export interface Request {
  message: Message;
  /** What Hitch tells the agent ahead of this message alone. */
  told?: string[];
  /** What the agent must hand in for the turn to complete. */
  output?: Output;
  /** The user wants a try, even if every profile rests. */
  insist?: boolean;
  /** Which of Hitch's own tries after a limit this is, from 1. */
  attempt?: number;
  /** The longest countdown that the sender waits for. Without it, any. */
  patienceMs?: number;
  /** Only the chosen profile may serve it, whatever its `fallback`. */
  alone?: boolean;
  /** In place of the setting. */
  verify?: Verify;
  /** It is Hitch's own, within a turn: after a check that failed, or a wait. */
  followUp?: boolean;
}
