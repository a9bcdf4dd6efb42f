// The CLI's requests to use a tool. Each becomes an approval or a question, and stays open until it is answered.
import type { Answers, Decision, Event } from '../../core/events';
import { actionOf } from './tools';
import { questionsInput, type ToolRequest } from './wire';

export type Reply = { behavior: 'allow'; updatedInput: object } | { behavior: 'deny'; message: string };

const questionsOf = ({ tool_name, input }: ToolRequest) =>
  tool_name === 'AskUserQuestion' ? questionsInput.safeParse(input).data?.questions : undefined;

export function requestEvent(id: string, request: ToolRequest, cwd: string): Event {
  const questions = questionsOf(request)?.map(({ question, options, multiSelect }) => ({
    text: question,
    options: options.map(({ label, description }) => ({ label, ...(description && { detail: description }) })),
    multiple: multiSelect,
  }));
  if (questions) return { type: 'question', id, questions };
  return { type: 'approval', id, toolId: request.tool_use_id, action: actionOf(request.tool_name, request.input, cwd) };
}

/** No reply carries a lasting permission: the CLI would write it into the workspace, and stop asking Hitch. */
export function decisionReply({ input }: ToolRequest, decision: Decision): Reply {
  if (decision.allow) return { behavior: 'allow', updatedInput: input };
  return { behavior: 'deny', message: decision.reason || 'The user rejected this.' };
}

export function answerReply(request: ToolRequest, answers: Answers | undefined): Reply {
  if (!answers) return { behavior: 'deny', message: 'The user skipped the question.' };
  const pairs = questionsOf(request)?.map(
    ({ question }, index) => [question, answers[index]?.join(', ') ?? ''] as const,
  );
  return { behavior: 'allow', updatedInput: { ...request.input, answers: Object.fromEntries(pairs ?? []) } };
}
