// What Kimi asks the user: leave for a call, leave to begin on a plan, and questions.
import type { CreateElicitationResponse, RequestPermissionResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Action, Answers, Question } from '../../core/events';
import type { OpenTurn, Permission } from '../acp/agent';
import { respond } from '../acp/requests';
import { asText } from '../acp/tools';
import { mcpOfName, titleOfTool } from '../mcp';
import type { Logged } from './asked';
import { NAME } from './launch';
import { callId, MAIN } from './logs';
import { shownCommand } from './tools';
import type { Watcher } from './watcher';
import { argumentsSchema, formSchema } from './wire';

const RECORD_MS = 10_000;

/** Kimi asks about some of these, with only the passage that changes. Hitch asks about all, when they write. */
const EDITS = ['Edit', 'Write'];

function actionOf(first: Logged, all: Logged[], cwd: string): Action {
  const { kind, plan, path } = first.display;
  // Where a request could stand for several calls, the user sees them all.
  const each = (text: (logged: Logged) => string) => [...new Set(all.map(text))].join('\n');
  if (kind === 'command') {
    return { kind, command: each(({ display, action }) => shownCommand(display.command ?? action, display.cwd, cwd)) };
  }
  if (kind === 'plan_review') return { kind: 'plan', text: plan ?? '' };
  if (kind === 'file_io' && path) return { kind: 'read', paths: all.flatMap(({ display }) => display.path ?? []) };
  const detail = each(({ display, action }) => asText(display.detail) ?? action);
  const mcp = all.every(({ toolName }) => toolName === first.toolName) && mcpOfName(first.toolName);
  return { kind: 'other', title: titleOfTool(first.toolName), detail, ...(mcp && { mcp }) };
}

/** The most common requests need no record, since the call's arguments came before them. */
function fromStream({ toolCallId: id, name, rawInput }: ToolCallUpdate): Logged | undefined {
  const [, turnId, toolCallId] = /^(\d+):(.+)$/.exec(id) ?? [];
  if (!turnId || !toolCallId || !name || !rawInput) return undefined;
  const call = { agent: MAIN, turnId, toolCallId, toolName: name, action: name };
  const { command, cwd } = argumentsSchema.parse(rawInput);
  if (name === 'Bash' && command) return { ...call, display: { kind: 'command', command, cwd } };
  return name.startsWith('mcp__') ? { ...call, display: { kind: 'generic', detail: rawInput } } : undefined;
}

export async function permission(
  { call, options, withdrawn }: Permission,
  turn: OpenTurn,
  watcher: Watcher,
  cwd: string,
): Promise<RequestPermissionResponse> {
  const allows = options.filter(({ kind }) => kind === 'allow_once');
  // For a plan this is "Reject and Exit", which ends the turn. After "Revise" the model would guess what to change.
  const reject = options.findLast(({ kind }) => kind === 'reject_once');
  const records = watcher.asked.expect(call);
  if (EDITS.includes(call.title ?? '')) return respond(turn.stopping ? undefined : allows[0]);

  // Without sub-agents, no other call can have the same id.
  const streamed = watcher.delegated ? undefined : fromStream(call);
  if (!streamed) await watcher.until(() => records().length > 0 || turn.stopping || turn.over, RECORD_MS);
  const all = streamed ? [streamed] : records();
  const [first] = all;
  if (turn.stopping || turn.over) return respond();
  if (!first) {
    const text = `Hitch refused a call of ${call.title}, because it could not find all of it in ${NAME}'s log.`;
    turn.emit({ type: 'notice', level: 'warning', text });
    return respond(reject);
  }

  const action = actionOf(first, all, cwd);
  const toolCallId = callId(first.agent, first.turnId, first.toolCallId);
  if (!turn.callOf(toolCallId)) {
    const { command, cwd: folder, path, detail } = first.display;
    const rawInput = detail ?? { command, cwd: folder, path };
    const update = { toolCallId, name: first.toolName, rawInput, status: 'pending' } as const;
    turn.show({ sessionUpdate: 'tool_call_update', ...update }, watcher.parentOf(first.agent));
  }
  // Which of several rows the answer is for shows only when they end.
  const decision = await turn.approve(action, all.length === 1 ? toolCallId : undefined, withdrawn);
  if (!decision?.allow) return respond(decision && reject);
  if (allows.length === 1) return respond(allows[0]);

  const approaches = allows.map(({ name }) => ({ label: name }));
  const answers = await turn.ask([{ text: 'Which approach?', options: approaches, multiple: false }], withdrawn);
  return respond(answers && (allows.find(({ name }) => name === answers[0]?.[0]) ?? reject));
}

interface Reply {
  response: CreateElicitationResponse;
  /** The answers as a prompt, if one is in the user's own words. Kimi takes only the labels that it offered. */
  ownWords?: string;
}

function ownWords(questions: Question[], answers: Answers): string | undefined {
  const offered = questions.every(({ options }, index) =>
    (answers[index] ?? []).every((answer) => options.some(({ label }) => label === answer)),
  );
  if (offered) return undefined;
  const lines = questions.map(({ text }, index) => `${text}\n${answers[index]?.join(', ') || '(no answer)'}`);
  return ['My answers to your questions:', ...lines].join('\n\n');
}

export async function askForm(request: unknown, turn: OpenTurn, withdrawn: AbortSignal): Promise<Reply> {
  const { message, requestedSchema } = formSchema.parse(request);
  const fields = Object.entries(requestedSchema.properties);
  const lines = message.split('\n');
  const questions = fields.map(([, { title, oneOf, items }], index) => ({
    text:
      (lines.length === fields.length && lines[index]) || (fields.length > 1 && title ? `${title}: ` : '') + message,
    options: (oneOf ?? items?.anyOf ?? []).map((each) => ({
      label: each.const,
      detail: each.description || undefined,
    })),
    multiple: items !== undefined,
  }));
  const answers = await turn.ask(questions, withdrawn);
  if (!answers?.length) return { response: { action: answers ? 'decline' : 'cancel' } };
  const values = fields.map(([key, { items }], index) => {
    const chosen = answers[index] ?? [];
    return [key, items ? chosen : (chosen[0] ?? '')] as const;
  });
  return {
    response: { action: 'accept', content: Object.fromEntries(values) },
    ownWords: ownWords(questions, answers),
  };
}
