// What Claude Code sends, as far as Hitch reads it.
import * as z from 'zod';

const text = z.string().nullish();
const count = z.number().nullish();
const input = z.record(z.string(), z.unknown());

/** A list in which entries of an unknown kind are left out. */
const listOf = <T>(entry: z.ZodType<T>) =>
  z.array(entry.optional().catch(undefined)).transform((entries) => entries.filter((each) => each !== undefined));

const textBlock = z.object({ type: z.literal('text'), text: z.string() });
const joinedText = listOf(textBlock).transform((blocks) => blocks.map((block) => block.text).join('\n'));

const tokens = z.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const streamEvent = z.object({
  type: z.literal('stream_event'),
  parent_tool_use_id: text,
  api_message_id: text,
  event: z.object({
    type: z.string(),
    index: count,
    message: z.object({ usage: tokens.nullish() }).optional(),
    delta: z.object({ text, thinking: text }).optional(),
    usage: tokens.nullish(),
  }),
});

const assistant = z.object({
  type: z.literal('assistant'),
  uuid: z.string(),
  parent_tool_use_id: text,
  /** Set on the message that the CLI makes up when a request has failed. */
  error: text,
  api_error_params: z
    .object({ rate_limit_info: z.object({ resetsAt: count }) })
    .optional()
    .catch(undefined),
  message: z.object({
    id: z.string(),
    content: listOf(
      z.discriminatedUnion('type', [
        textBlock,
        z.object({ type: z.literal('thinking'), thinking: z.string() }),
        z.object({ type: z.literal('tool_use'), id: z.string(), name: z.string(), input: input.catch({}) }),
      ]),
    ),
  }),
});

const toolResult = z.object({
  type: z.literal('tool_result'),
  tool_use_id: z.string(),
  is_error: z.boolean().nullish(),
  content: z.union([z.string(), joinedText]).catch(''),
});

const todoStatus = z.enum(['pending', 'in_progress', 'completed']);

/** The structured side of a tool's result. Each tool has fields of its own. */
const toolData = z.object({
  isAsync: z.boolean().optional(),
  /** A sub-agent's report, without the frame that the model gets around it. */
  content: joinedText.optional().catch(undefined),
  task: z.object({ id: z.string(), subject: z.string(), status: todoStatus.optional() }).nullish(),
  tasks: z.array(z.object({ id: z.string(), subject: z.string(), status: todoStatus })).optional(),
});

const user = z.object({
  type: z.literal('user'),
  uuid: text,
  parent_tool_use_id: text,
  message: z.object({ content: listOf(toolResult).catch([]) }),
  tool_use_result: toolData.catch({}),
});

const system = z.discriminatedUnion('subtype', [
  z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: z.string(), model: text }),
  z.object({ type: z.literal('system'), subtype: z.literal('session_state_changed'), state: z.string() }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('compact_boundary'),
    compact_metadata: z.object({ post_tokens: count }).catch({}),
  }),
  z.object({ type: z.literal('system'), subtype: z.literal('status'), compact_error: z.string() }),
  z.object({ type: z.literal('system'), subtype: z.literal('model_fallback'), content: z.string() }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('api_retry'),
    attempt: z.number(),
    retry_delay_ms: count,
    error_status: count,
    error: text,
  }),
  z.object({ type: z.literal('system'), subtype: z.literal('task_started'), task_id: z.string(), tool_use_id: text }),
  z.object({
    type: z.literal('system'),
    subtype: z.literal('task_notification'),
    task_id: z.string(),
    tool_use_id: text,
    status: z.string(),
    summary: text,
  }),
]);

const modelUsage = z.object({
  inputTokens: count,
  outputTokens: count,
  thinkingTokens: count,
  cacheReadInputTokens: count,
  cacheCreationInputTokens: count,
  costUSD: count,
  /** "unknown": the CLI does not know the model, and its price and window are guesses. */
  costBasis: text,
  contextWindow: count,
});

const result = z.object({
  type: z.literal('result'),
  session_id: text,
  is_error: z.boolean(),
  terminal_reason: text,
  api_error_status: count,
  result: text,
  errors: z.array(z.string()).catch([]),
  model_usage_since_last_result: z.record(z.string(), modelUsage).catch({}),
});

const toolRequest = z.object({
  subtype: z.literal('can_use_tool'),
  tool_name: z.string(),
  tool_use_id: z.string(),
  input,
  mcp_server: z.object({ name: z.string() }).nullish().catch(undefined),
});

const planWindow = z.object({ resetsAt: count, utilization: count });

export const messageSchema = z.discriminatedUnion('type', [
  streamEvent,
  assistant,
  user,
  system,
  result,
  z.object({ type: z.literal('command_lifecycle'), command_uuid: z.string() }),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: planWindow.extend({ status: text, unifiedWindows: z.record(z.string(), planWindow).catch({}) }),
  }),
  z.object({
    type: z.literal('control_request'),
    request_id: z.string(),
    // A request of another kind must still be answered, or the CLI waits for ever.
    request: toolRequest.optional().catch(undefined),
  }),
  z.object({ type: z.literal('control_cancel_request'), request_id: z.string() }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({ subtype: z.string(), request_id: z.string(), response: z.unknown().optional(), error: text }),
  }),
]);

/** Enough of any message to name it in the log. */
export const labelSchema = z.object({ type: text, subtype: text }).catch({});

const model = z.object({
  value: z.string(),
  displayName: z.string(),
  description: text,
  supportedEffortLevels: z.array(z.string()).catch([]),
});

const account = z.object({ apiProvider: text, apiKeySource: text, tokenSource: text, subscriptionType: text });

const command = z.object({
  name: z.string(),
  aliases: z.array(z.string()).catch([]),
  description: text,
  menuDescription: text,
  argumentHint: text,
  builtin: z.boolean().nullish(),
});

export const initializeSchema = z
  .object({ models: listOf(model).catch([]), account: account.catch({}), commands: listOf(command).catch([]) })
  .catch({ models: [], account: {}, commands: [] });

export const contextSchema = z.object({ maxTokens: z.number().positive() });

/** The reply also holds the settings files, keys and all. Parsing drops them. */
export const settingsSchema = z.object({ applied: z.object({ model: z.string(), effort: text.catch(undefined) }) });

export const serversSchema = z.object({ errors: z.record(z.string(), z.string()).catch({}) });

export const taskOutputSchema = z.object({ output: z.string() });

export const editInput = z.object({
  old_string: z.string(),
  new_string: z.string(),
  replace_all: z.boolean().optional(),
});

export const questionsInput = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: text })).catch([]),
      multiSelect: z.boolean().catch(false),
    }),
  ),
});

export const todoWriteInput = z.object({ todos: z.array(z.object({ content: z.string(), status: todoStatus })) });

export const taskUpdateInput = z.object({
  taskId: z.string(),
  subject: text,
  status: z.enum([...todoStatus.options, 'deleted']).optional(),
});

export type Account = z.infer<typeof account>;
export type Command = z.infer<typeof command>;
export type Message = z.infer<typeof messageSchema>;
export type MessageOf<Type extends Message['type']> = Extract<Message, { type: Type }>;
export type ToolInput = z.infer<typeof input>;
export type ToolData = z.infer<typeof toolData>;
export type ToolRequest = z.infer<typeof toolRequest>;
