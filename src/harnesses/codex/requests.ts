// What Codex asks of Hitch. Each becomes an approval or a question. No reply carries a lasting permission.
import type { Action, Answers, Question } from '../../core/events';
import { mcpTitle } from '../mcp';
import { SKIPPED } from '../words';
import { proposedEdits } from './edits';
import { commandOf } from './shell';
import { indented, PLAN_TOOL } from './tools';
import type { Translator } from './translate';
import { planInput, type Request } from './wire';

export type Asking =
  | { type: 'approval'; toolId?: string; action: Action; reply: (allow: boolean) => object }
  | { type: 'question'; questions: Question[]; reply: (answers?: Answers) => object };

const decision = (allow: boolean) => ({ decision: allow ? 'accept' : 'decline' });
const elicited = (allow: boolean) => (allow ? { action: 'accept', content: {} } : { action: 'decline' });
const toolOutput = (success: boolean, text: string) => ({ success, contentItems: [{ type: 'inputText', text }] });

/** What to ask the user, or the reply to a request that they are not asked about. */
export function askingFor(request: Request, content: Translator, cwd: string): Asking | { refusal: object } {
  const { method, params } = request;
  switch (method) {
    case 'item/commandExecution/requestApproval': {
      const { text: command, reads: paths } = commandOf(params.command, params.cwd, cwd);
      const action: Action = paths ? { kind: 'read', paths } : { kind: 'command', command };
      return { type: 'approval', toolId: params.itemId, action, reply: decision };
    }
    case 'item/fileChange/requestApproval': {
      // The request has no diff: that came with the call.
      const item = content.calls.get(params.itemId)?.item;
      if (item?.type !== 'fileChange') return { refusal: refusalOf(request) };
      const edits = proposedEdits(item.changes);
      const amendable = edits.length === 1 && item.changes[0]?.kind.type !== 'delete';
      return { type: 'approval', toolId: item.id, action: { kind: 'edit', edits, amendable }, reply: decision };
    }
    case 'mcpServer/elicitation/request': {
      const { serverName, _meta: meta } = params;
      // Anything else is a server's own form, which the chat cannot show.
      if (meta?.codex_approval_kind !== 'mcp_tool_call') return { refusal: refusalOf(request) };
      const detail = indented(meta.tool_params);
      const call = [...content.calls.values()].find(
        ({ threadId, item }) =>
          threadId === params.threadId &&
          item.type === 'mcpToolCall' &&
          item.server === serverName &&
          item.tool === meta.tool_name &&
          indented(item.arguments) === detail,
      );
      const tool = meta.tool_name;
      const title = mcpTitle(serverName, tool ?? 'a tool');
      const action: Action = { kind: 'other', title, detail, ...(tool && { mcp: { server: serverName, tool } }) };
      return { type: 'approval', toolId: call?.item.id, action, reply: elicited };
    }
    case 'item/tool/call': {
      const text = params.tool === PLAN_TOOL.name ? planInput.safeParse(params.arguments).data?.plan : undefined;
      if (text === undefined) return { refusal: toolOutput(false, 'Give the plan as text, in "plan".') };
      const reply = (allow: boolean) =>
        toolOutput(true, allow ? 'The user approved the plan. Carry it out.' : 'Do not carry out the plan for now.');
      return { type: 'approval', toolId: params.callId, action: { kind: 'plan', text }, reply };
    }
    case 'item/tool/requestUserInput': {
      const questions = params.questions.map(({ question, options }) => ({
        text: question,
        options: (options ?? []).map(({ label, description }) => ({
          label,
          ...(description && { detail: description }),
        })),
        multiple: false,
      }));
      const reply = (answers?: Answers) => ({
        answers: Object.fromEntries(
          params.questions.map(({ id }, at) => [id, { answers: answers?.[at] ?? [SKIPPED] }]),
        ),
      });
      return { type: 'question', questions, reply };
    }
  }
}

export function refusalOf({ method }: Request): object {
  if (method === 'mcpServer/elicitation/request') return elicited(false);
  if (method === 'item/tool/call') return toolOutput(false, 'The user is not there to ask.');
  return method === 'item/tool/requestUserInput' ? { answers: {} } : decision(false);
}
