// The CLI's requests to use a tool. Each becomes an approval or a question, and stays open until it is answered.
import type { Answers, Decision, Event } from '../../core/events';
import { amendableFile, NOT_AMENDABLE, writeInstead, type Declined } from '../amend';
import { SKIPPED } from '../words';
import { amendedInput, stampOf } from './amend';
import { actionOf, ASK } from './tools';
import { questionsInput, type ToolRequest } from './wire';

/** `declined` is for Hitch: the call was denied because Hitch has done its work. */
export type Reply =
  { behavior: 'allow'; updatedInput: object } | { behavior: 'deny'; message: string; declined?: Declined };

export interface OpenRequest {
  request: ToolRequest;
  event: Event;
  /** The file that the user may give other text for, as it was when the CLI asked. */
  amendable?: { file: string; stamp?: number };
}

const questionsOf = ({ tool_name, input }: ToolRequest) =>
  tool_name === ASK ? questionsInput.safeParse(input).data?.questions : undefined;

export function openRequest(id: string, request: ToolRequest, cwd: string): OpenRequest {
  const questions = questionsOf(request)?.map(({ question, options, multiSelect }) => ({
    text: question,
    options: options.map(({ label, description }) => ({ label, ...(description && { detail: description }) })),
    multiple: multiSelect,
  }));
  if (questions) return { request, event: { type: 'question', id, questions } };
  const action = actionOf(request, cwd);
  const file = amendableFile(action);
  const event: Event = { type: 'approval', id, toolId: request.tool_use_id, action };
  return { request, event, ...(file && { amendable: { file, stamp: stampOf(file) } }) };
}

/** No reply carries a lasting permission: the CLI would write it into the workspace, and stop asking Hitch. */
export function decisionReply({ request, amendable }: OpenRequest, decision: Decision): Reply {
  if (!decision.allow) return { behavior: 'deny', message: decision.reason || 'The user rejected this.' };
  if (decision.content === undefined) return { behavior: 'allow', updatedInput: request.input };
  if (!amendable) return { behavior: 'deny', message: NOT_AMENDABLE };
  const { file, stamp } = amendable;
  // The CLI may refuse a file that has been written since it asked.
  const updatedInput = stampOf(file) === stamp && amendedInput(request, file, decision.content);
  if (updatedInput) return { behavior: 'allow', updatedInput };
  const declined = writeInstead(file, decision.content);
  return { behavior: 'deny', message: declined.reason, declined };
}

export function answerReply({ request }: OpenRequest, answers: Answers | undefined): Reply {
  if (!answers) return { behavior: 'deny', message: SKIPPED };
  const pairs = questionsOf(request)?.map(
    ({ question }, index) => [question, answers[index]?.join(', ') ?? ''] as const,
  );
  return { behavior: 'allow', updatedInput: { ...request.input, answers: Object.fromEntries(pairs ?? []) } };
}
