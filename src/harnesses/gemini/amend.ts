// An edit that the user has rewritten. A rejection tells the model nothing, so the call is allowed; when the CLI then
// asks for its text to be written, Hitch writes the user's and answers with an error that says so.
import type { RequestPermissionResponse } from '@agentclientprotocol/sdk';
import type { Action } from '../../core/events';
import type { OpenTurn, Permission } from '../acp/agent';
import { refusal } from '../acp/failures';
import { respond } from '../acp/requests';
import { writeInstead, type Declined } from '../amend';

export class Amendment {
  /** The CLI runs one call at a time. */
  private open?: { toolCallId: string; file: string; content: string; turn: OpenTurn };

  async ask(
    { call, options, withdrawn }: Permission,
    action: Action & { kind: 'edit' },
    turn: OpenTurn,
  ): Promise<RequestPermissionResponse> {
    const { toolCallId } = call;
    const decision = await turn.approve(action, toolCallId, withdrawn);
    if (!decision) return respond();
    const file = action.edits[0]?.path;
    if (decision.allow && decision.content !== undefined && file) {
      this.open = { toolCallId, file, content: decision.content, turn };
    }
    return respond(options.find(({ kind }) => kind === (decision.allow ? 'allow_once' : 'reject_once')));
  }

  /** @throws RequestError for the write that the user's text takes the place of */
  beforeWrite(file: string): void {
    const declined = this.open?.file === file && this.save();
    if (declined) throw refusal(declined.reason);
  }

  /** The CLI does not come to write an edit that no longer fits the file. */
  beforeEnd(toolCallId: string): void {
    if (this.open?.toolCallId === toolCallId) this.save();
  }

  private save(): Declined | undefined {
    const { open } = this;
    this.open = undefined;
    if (!open || open.turn.over || open.turn.stopping) return undefined;
    const declined = writeInstead(open.file, open.content);
    open.turn.endCall(open.toolCallId, declined.status, declined.status === 'failed' ? declined.reason : undefined);
    return declined;
  }
}
