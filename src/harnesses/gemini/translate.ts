// Gemini CLI's session updates, put right.
import type { SessionUpdate, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { ResolvedProfile } from '../../core/profile';
import type { OpenTurn } from '../acp/agent';
import { fromJson } from '../acp/failures';
import { providerFailure } from '../provider-failure';
import { retryEvent } from '../retry';
import type { Chat } from './chats';
import { NAME } from './launch';
import { exitCodeOf, planOf, SHELL, TODOS, toolOf } from './tools';

const MODE = /^\[MODE_UPDATE\] \w+$/;
const RETRY = /^\[Retry (\d+)\/\d+\] ([^]*)\. Retrying in (\d+)s\.\.\.$/;
const STATUS = /"code": ?(\d{3})\b/;
const REASONS: Record<string, string> = {
  Error: 'The model gave an answer that could not be used',
  NO_RESPONSE_TEXT: 'The model gave an empty answer',
};
const POLL_MS = 25;

type ToolEnd = ToolCallUpdate & { sessionUpdate: 'tool_call_update' };

function thought(
  update: SessionUpdate & { sessionUpdate: 'agent_thought_chunk' },
  turn: OpenTurn,
  profile: ResolvedProfile,
): SessionUpdate[] {
  if (update.content.type !== 'text') return [update];
  const [, attempt, reason, seconds] = RETRY.exec(update.content.text) ?? [];
  if (reason) {
    const message = REASONS[reason] ?? fromJson(reason);
    const retry = { attempt: Number(attempt), reason: message, delayMs: Number(seconds) * 1000 };
    const status = Number(STATUS.exec(reason)?.[1]) || undefined;
    turn.emit(retryEvent(retry, providerFailure({ name: NAME, profile, canSignIn: true, status, message })));
  }
  if (reason || update._meta?.retry) return [];
  // Each is a whole thought, under a bold heading even if it has none.
  return [{ ...update, content: { type: 'text', text: `${update.content.text.replace(/^\*{4}\n/, '')}\n\n` } }];
}

export class Translator {
  /** The end of a call whose exit code or to-do list is only in the CLI's record, until it is there. */
  private held?: { end: ToolEnd; turn: OpenTurn; timer: NodeJS.Timeout };

  /** The titles of the calls that this turn has made. */
  steps: string[] = [];

  /** Whether the latest news of this turn is a retry. */
  retrying = false;

  constructor(
    private readonly chat: Chat,
    private readonly profile: ResolvedProfile,
  ) {}

  translate(update: SessionUpdate, turn: OpenTurn): SessionUpdate[] {
    this.release();
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        this.retrying = false;
        return update.content.type === 'text' && MODE.test(update.content.text) ? [] : [update];
      case 'agent_thought_chunk':
        this.retrying =
          update.content.type === 'text' && (RETRY.test(update.content.text) || Boolean(update._meta?.retry));
        return thought(update, turn, this.profile);
      case 'tool_call_update':
        this.retrying = false;
        if (update.status === 'completed') this.steps.push(`${toolOf(update)}: ${update.title}`);
        if (update.status !== 'completed' || ![SHELL, TODOS].includes(toolOf(update))) return [update];
        this.held = { end: update, turn, timer: setInterval(() => this.release(true), POLL_MS).unref() };
        return [];
      default:
        return [update];
    }
  }

  /** By the time that the CLI sends anything else, it has recorded the call. */
  release(onlyIfRecorded = false): void {
    if (!this.held) return;
    const { end, turn, timer } = this.held;
    const recorded = this.chat.call(end.toolCallId);
    if (!recorded && onlyIfRecorded && !turn.over) return;
    clearInterval(timer);
    this.held = undefined;
    turn.show({ ...end, _meta: { exitCode: recorded && exitCodeOf(recorded) } });
    if (recorded && toolOf(end) === TODOS) for (const update of planOf(recorded)) turn.show(update);
  }
}
