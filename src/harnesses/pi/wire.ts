// What Pi and Hitch's extension in it send, as far as Hitch reads it.
import * as z from 'zod';

const text = z.string().nullish();
const count = z.number().optional();
const input = z.record(z.string(), z.unknown());

const usage = z.object({
  input: count,
  output: count,
  reasoning: count,
  cacheRead: count,
  cacheWrite: count,
  totalTokens: count,
  cost: z.object({ total: count }).optional(),
});

/** The text among a message's blocks. */
const content = z
  .array(z.object({ text }))
  .transform((blocks) => blocks.flatMap((block) => block.text ?? []).join('\n'))
  .or(z.string())
  .catch('');

const toolResult = z
  .object({
    content,
    structuredContent: z.object({ exit_code: count }).optional().catch(undefined),
    usage: usage.optional().catch(undefined),
  })
  .catch({ content: '' });

const message = z.object({
  role: z.string(),
  content,
  /** Whether an extension's own message is meant for the user. */
  display: z.boolean().optional(),
  stopReason: text,
  errorMessage: text,
  usage: usage.optional().catch(undefined),
});

export const messageSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('response'),
    id: z.string(),
    success: z.boolean(),
    data: z.unknown().optional(),
    error: text,
  }),
  z.object({ type: z.literal('agent_start') }),
  z.object({ type: z.literal('agent_settled'), aborted: z.boolean().optional() }),
  z.object({ type: z.literal('message_start'), message: z.object({ role: z.string() }) }),
  z.object({ type: z.literal('message_end'), message }),
  z.object({
    type: z.literal('message_update'),
    assistantMessageEvent: z.object({ type: z.string(), contentIndex: count, delta: text }),
  }),
  z.object({
    type: z.literal('tool_execution_start'),
    toolCallId: z.string(),
    parentToolCallId: text,
    toolName: z.string(),
    args: input.catch({}),
  }),
  z.object({ type: z.literal('tool_execution_update'), toolCallId: z.string(), partialResult: toolResult }),
  z.object({ type: z.literal('tool_execution_end'), toolCallId: z.string(), result: toolResult, isError: z.boolean() }),
  z.object({ type: z.literal('auto_retry_start'), attempt: z.number(), delayMs: count, errorMessage: z.string() }),
  z.object({
    type: z.literal('compaction_end'),
    result: z.object({ usage: usage.optional().catch(undefined), estimatedTokensAfter: count }).nullish(),
    errorMessage: text,
  }),
  z.object({ type: z.literal('extension_error'), extensionPath: z.string(), error: z.string() }),
  z.object({
    type: z.literal('extension_ui_request'),
    id: z.string(),
    method: z.string(),
    title: text,
    message: text,
    placeholder: text,
    options: z.array(z.string()).optional(),
    timeout: count,
    notifyType: text,
    statusKey: text,
    statusText: text,
  }),
]);

export type Message = z.infer<typeof messageSchema>;
export type MessageOf<Type extends Message['type']> = Extract<Message, { type: Type }>;
export type Tokens = z.infer<typeof usage>;
export type ToolInput = z.infer<typeof input>;

export const labelSchema = z.object({ type: z.string() }).catch({ type: 'no type' });

export const commandsSchema = z.object({
  commands: z.array(
    z.object({ name: z.string(), description: text, source: z.string(), sourceInfo: z.object({ path: z.string() }) }),
  ),
});

export const callRequestSchema = z.object({
  id: z.string(),
  tool: z.string(),
  /** Whose tool it is. Another extension's may do anything, whatever its name. */
  owner: z.enum(['pi', 'hitch', 'other']),
  input,
  /** The input's path as Pi reads it. */
  path: z.string().optional(),
  /** The file's text, if the result depends on it, and the result. */
  before: z.string().optional(),
  after: z.string().optional(),
});

export type CallRequest = z.infer<typeof callRequestSchema>;

const model = z.object({
  provider: z.string(),
  id: z.string(),
  name: z.string(),
  providerName: z.string(),
  efforts: z.array(z.string()),
  contextSize: count,
  seesImages: z.boolean(),
  credential: z.enum(['account', 'key', 'environment']),
  /** The variable that holds a key for its provider, whether or not that key is used. */
  variable: z.string().optional(),
});

export const reportSchema = z.object({
  id: z.string(),
  session: z.object({ id: z.string(), file: z.string().optional(), at: text }),
  /** It is running, preparing a run, or summarising. */
  busy: z.boolean(),
  model: model.optional(),
  models: z.array(model),
});

export type Report = z.infer<typeof reportSchema>;
export type ReportedModel = z.infer<typeof model>;

export const questionsInput = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
      multiple: z.boolean().default(false),
    }),
  ),
});

export const todosInput = z.object({
  todos: z.array(z.object({ text: z.string(), status: z.enum(['pending', 'active', 'done']) })),
});

export const planInput = z.object({ plan: z.string() });
