// Approvals. A rejected permission makes Grok drop the other calls of the same step, and a hook's denial does not. So
// edits and commands are decided in a hook. Grok waits only so long for one, and then the permission carries the wait.
import { isAbsolute } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { within } from '../../runtime/time';
import type { OpenTurn, Permission } from '../acp/agent';
import { respond } from '../acp/requests';
import { amendableFile, writeInstead } from '../amend';
import { STOPPED, UNANSWERED } from '../words';
import { AGENT_NAME } from './definition';
import { actionFor, COMMANDS, EDITS, inputOf, objectionTo, PLAIN_PATH, type Place } from './tools';
import type { Hook } from './wire';

/** The most that Grok allows. After that it goes on as if the hook had agreed. */
const HOOK_SECONDS = 600;
const PATIENCE_MS = (HOOK_SECONDS - 60) * 1000;
const ANNOUNCEMENT_MS = 5000;

export const CLIENT_HOOKS = {
  PreToolUse: [{ matcher: [...EDITS, ...COMMANDS].join('|'), hookCallbackIds: [AGENT_NAME], timeout: HOOK_SECONDS }],
};

/** `reason` is for the model. Without one, the turn has been stopped. */
type Verdict = { allow: true } | { allow: false; reason?: string };

/** All that an approval of an edit or a command shows. One of the user's own hooks may rewrite it afterwards. */
function essence(call: ToolCallUpdate): string {
  const { command, file_path, old_string, new_string, content, replace_all } = inputOf(call);
  return JSON.stringify([command, file_path, old_string, new_string, content, replace_all ?? false]);
}

export class Gate {
  private readonly verdicts = new Map<string, { essence: string; verdict: Promise<Verdict> }>();
  private readonly awaited = new Map<string, () => void>();

  /** @param alwaysAsks whether a permission request is sure to follow the hook */
  constructor(
    private readonly place: Place,
    private alwaysAsks: boolean,
  ) {}

  announced(toolCallId: string): void {
    this.awaited.get(toolCallId)?.();
  }

  async hook(
    { toolUseId: toolCallId, cwd }: Hook,
    turn: OpenTurn,
  ): Promise<{ decision?: 'deny'; systemMessage?: string }> {
    const deny = (systemMessage = STOPPED) => ({ decision: 'deny' as const, systemMessage });
    const call = await this.callOf(toolCallId, turn);
    if (!call) return this.alwaysAsks ? {} : deny('This call could not be shown to the user. Try it again.');
    // A workflow's agent may work in another folder than the one that a relative path is shown in.
    const file = inputOf(call).file_path;
    if (file && cwd !== this.place.cwd && !isAbsolute(file)) return deny(PLAIN_PATH);

    const giveUp = new AbortController();
    const pending = this.judge(call, turn, giveUp.signal);
    const verdict = await within(PATIENCE_MS, pending);
    if (verdict?.allow === false) return deny(verdict.reason);
    if (!verdict && !this.alwaysAsks) {
      giveUp.abort();
      return deny(UNANSWERED);
    }
    this.verdicts.set(toolCallId, { essence: essence(call), verdict: pending });
    return {};
  }

  async permission({ call, options, withdrawn }: Permission, turn: OpenTurn) {
    if (call.title?.includes(`'agent:${AGENT_NAME}:`)) this.alwaysAsks = true;
    const earlier = this.verdicts.get(call.toolCallId);
    this.verdicts.delete(call.toolCallId);
    await this.callOf(call.toolCallId, turn);
    const verdict = await (earlier?.essence === essence(call) ? earlier.verdict : this.judge(call, turn, withdrawn));
    const option = (wanted: string) => options.find(({ kind }) => kind === wanted);
    if (verdict.allow) return respond(option('allow_once'));
    if (verdict.reason === undefined) return respond();
    // Without a message, Grok ends the turn.
    return { ...respond(option('reject_once')), _meta: { followup_message: verdict.reason.trim() || 'Rejected.' } };
  }

  /** A request overtakes the call that it is about, and the text before that. */
  private async callOf(toolCallId: string, turn: OpenTurn): Promise<ToolCallUpdate | undefined> {
    if (!turn.callOf(toolCallId) && !turn.stopping) {
      await within(ANNOUNCEMENT_MS, new Promise<void>((resolve) => this.awaited.set(toolCallId, resolve)));
      this.awaited.delete(toolCallId);
    }
    return turn.callOf(toolCallId);
  }

  private async judge(call: ToolCallUpdate, turn: OpenTurn, withdrawn: AbortSignal): Promise<Verdict> {
    const { toolCallId } = call;
    if (turn.stopping || turn.over) return { allow: false };
    const objection = objectionTo(call, this.place);
    if (objection) {
      turn.endCall(toolCallId, 'failed', objection);
      return { allow: false, reason: objection };
    }
    const action = actionFor(call, this.place);
    if (!action) return { allow: true };
    const decision = await turn.approve(action, toolCallId, withdrawn);
    if (!decision?.allow) return { allow: false, reason: decision?.reason };
    const file = amendableFile(action);
    if (!file || decision.content === undefined) return { allow: true };
    const { status, reason } = writeInstead(file, decision.content);
    turn.endCall(toolCallId, status, status === 'failed' ? reason : undefined);
    return { allow: false, reason };
  }
}
