// What `codex app-server` sends, as far as Hitch uses it.
import * as z from 'zod';

const text = z.string();
const count = z.number().nullish();

export const envelopeSchema = z.object({
  id: z.union([text, z.number()]).optional(),
  method: text.optional(),
  params: z.unknown().optional(),
  result: z.unknown().optional(),
  error: z.object({ message: text }).optional(),
});

const changeSchema = z.object({
  path: text,
  kind: z.object({ type: z.enum(['add', 'delete', 'update']), move_path: text.nullish() }),
  /** Unified hunks for an update, and otherwise the file's whole text. */
  diff: text,
});

const item = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), id: text, ...shape });

const itemSchema = z.discriminatedUnion('type', [
  item('agentMessage', {
    text,
    questions: z.array(z.object({ title: text, options: z.array(text).nullish() })).nullish(),
  }),
  item('commandExecution', {
    command: text,
    cwd: text,
    status: text,
    aggregatedOutput: text.nullish(),
    exitCode: count,
  }),
  item('fileChange', { changes: z.array(changeSchema), status: text }),
  item('mcpToolCall', {
    server: text,
    tool: text,
    arguments: z.unknown(),
    status: text,
    result: z.object({ content: z.array(z.object({ text: text.optional() })) }).nullish(),
    error: z.object({ message: text }).nullish(),
  }),
  item('dynamicToolCall', { tool: text, arguments: z.unknown(), status: text }),
  item('webSearch', { query: text }),
  item('imageView', { path: text }),
  item('imageGeneration', {}),
  item('sleep', {}),
  item('contextCompaction', {}),
  item('subAgentActivity', { agentThreadId: text, agentPath: text }),
  item('collabAgentToolCall', { tool: text, prompt: text.nullish(), receiverThreadIds: z.array(text) }),
]);

const errorSchema = z.object({
  message: text,
  additionalDetails: text.nullish(),
  /** A name, or an object with that name as its one key. */
  codexErrorInfo: z
    .union([text, z.record(text, z.object({ httpStatusCode: count }))])
    .nullish()
    .catch(undefined),
});

const tokensSchema = z.object({
  totalTokens: z.number(),
  inputTokens: z.number(),
  outputTokens: z.number(),
  cachedInputTokens: count,
  cacheWriteInputTokens: count,
  reasoningOutputTokens: count,
});

const windowSchema = z.object({ usedPercent: z.number(), resetsAt: count }).nullish();
const turnSchema = z.object({ id: text, status: text, error: errorSchema.nullish() });
const inThread = { threadId: text };
const inTurn = { ...inThread, turnId: text };
const delta = { ...inTurn, itemId: text, delta: text };

const message = <Method extends string, Shape extends z.ZodRawShape>(method: Method, shape: Shape) =>
  z.object({ method: z.literal(method), params: z.object(shape) });

export const notificationSchema = z.discriminatedUnion('method', [
  message('turn/started', { ...inThread, turn: turnSchema }),
  message('turn/completed', { ...inThread, turn: turnSchema }),
  message('item/started', { ...inTurn, item: itemSchema }),
  message('item/completed', { ...inTurn, item: itemSchema }),
  message('item/agentMessage/delta', delta),
  message('item/reasoning/summaryTextDelta', { ...delta, summaryIndex: z.number() }),
  message('item/reasoning/textDelta', delta),
  message('item/commandExecution/outputDelta', delta),
  message('turn/plan/updated', { ...inTurn, plan: z.array(z.object({ step: text, status: text })) }),
  message('thread/tokenUsage/updated', {
    ...inTurn,
    tokenUsage: z.object({ total: tokensSchema, last: tokensSchema, modelContextWindow: count }),
  }),
  message('account/rateLimits/updated', { rateLimits: z.object({ primary: windowSchema, secondary: windowSchema }) }),
  message('error', { ...inTurn, error: errorSchema, willRetry: z.boolean() }),
  message('warning', { message: text }),
  message('mcpServer/startupStatus/updated', { name: text, error: text.nullish() }),
  message('serverRequest/resolved', { requestId: z.union([text, z.number()]) }),
]);

export const requestSchema = z.discriminatedUnion('method', [
  message('item/commandExecution/requestApproval', { ...inThread, itemId: text, command: text, cwd: text.nullish() }),
  message('item/fileChange/requestApproval', { ...inThread, itemId: text }),
  message('item/tool/requestUserInput', {
    ...inThread,
    questions: z.array(
      z.object({ id: text, question: text, options: z.array(z.object({ label: text, description: text })).nullish() }),
    ),
  }),
  message('item/tool/call', { ...inThread, callId: text, tool: text, arguments: z.unknown() }),
  message('mcpServer/elicitation/request', {
    ...inThread,
    serverName: text,
    _meta: z
      .object({ codex_approval_kind: text.optional(), tool_name: text.optional(), tool_params: z.unknown().optional() })
      .nullish(),
  }),
]);

export const planInput = z.object({ plan: text });

export const storedReply = z.object({ thread: z.object({ path: text }) });

export const threadReply = z.object({
  thread: z.object({ id: text }),
  model: text,
  reasoningEffort: text.nullish(),
  approvalPolicy: z.unknown(),
  approvalsReviewer: text,
});

export const turnReply = z.object({ turn: z.object({ id: text }) });

export const configReply = z.object({
  config: z.object({
    model_provider: text.nullish(),
    model_reasoning_summary: text.nullish(),
    developer_instructions: text.nullish(),
    shell_environment_policy: z.record(text, z.unknown()).nullish(),
  }),
});

const skillSchema = z.object({ name: text, description: text, path: text, scope: text, enabled: z.boolean() });

export const skillsReply = z.object({ data: z.array(z.object({ skills: z.array(skillSchema) })) });

export const modelsReply = z.object({
  data: z.array(
    z.object({
      model: text,
      displayName: text,
      description: text,
      defaultReasoningEffort: text,
      supportedReasoningEfforts: z.array(z.object({ reasoningEffort: text })),
    }),
  ),
  nextCursor: text.nullish(),
});

export const accountReply = z.object({
  account: z.object({ type: text, planType: text.nullish() }).nullish(),
  requiresOpenaiAuth: z.boolean(),
});

export const terminalsReply = z.object({ data: z.array(z.object({ itemId: text, processId: text })) });

export type Notification = z.infer<typeof notificationSchema>;
export type ParamsOf<Method> = Extract<Notification, { method: Method }>['params'];
export type Request = z.infer<typeof requestSchema>;
export type RequestId = string | number;
export type Item = z.infer<typeof itemSchema>;
export type Skill = z.infer<typeof skillSchema>;
export type Change = z.infer<typeof changeSchema>;
export type TurnError = z.infer<typeof errorSchema>;
export type OwnConfig = z.infer<typeof configReply>['config'];
export type ListedModel = z.infer<typeof modelsReply>['data'][number];
