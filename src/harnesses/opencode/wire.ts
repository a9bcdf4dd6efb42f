// What opencode's server sends, as far as Hitch reads it.
import * as z from 'zod';

const id = z.string();
const event = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), properties: z.object(shape) });

const errorSchema = z.object({
  name: z.string(),
  data: z
    .object({
      message: z.string().optional(),
      statusCode: z.number().optional(),
      responseBody: z.string().optional().catch(undefined),
      responseHeaders: z.record(z.string(), z.string()).optional().catch(undefined),
    })
    .default({}),
});

const partBase = { id, sessionID: id, messageID: id };

const toolPartSchema = z.object({
  ...partBase,
  type: z.literal('tool'),
  tool: z.string(),
  callID: id,
  state: z.object({
    status: z.enum(['pending', 'running', 'completed', 'error']),
    // The model wrote this, and it may be anything.
    input: z.record(z.string(), z.unknown()).catch({}),
    output: z.string().optional(),
    error: z.string().optional(),
    metadata: z
      .object({
        output: z.string().optional(),
        exit: z.number().nullish(),
        sessionId: id.optional(),
        outputPath: z.string().optional(),
      })
      .catch({}),
  }),
});

const stepSchema = z.object({
  ...partBase,
  type: z.literal('step-finish'),
  reason: z.string().optional(),
  cost: z.number(),
  tokens: z.object({
    input: z.number(),
    output: z.number(),
    reasoning: z.number(),
    cache: z.object({ read: z.number(), write: z.number() }),
  }),
});

const partSchema = z.discriminatedUnion('type', [
  z.object({ ...partBase, type: z.enum(['text', 'reasoning']), text: z.string() }),
  toolPartSchema,
  stepSchema,
]);

const permissionEvent = event('permission.asked', {
  id,
  sessionID: id,
  permission: z.string(),
  patterns: z.array(z.string()),
  metadata: z.object({ filepath: z.string().optional(), command: z.string().optional() }).catch({}),
  tool: z.object({ messageID: id, callID: id }).optional(),
});

const questionEvent = event('question.asked', {
  id,
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: z.string().optional() })),
      multiple: z.boolean().optional(),
    }),
  ),
});

const messageSchema = z.object({
  id,
  sessionID: id,
  role: z.string(),
  /** The user's message that this one answers. */
  parentID: id.optional(),
  providerID: id.optional(),
  modelID: id.optional(),
  summary: z.unknown().optional(),
  time: z.object({ created: z.number(), completed: z.number().optional() }),
});

const eventSchema = z.discriminatedUnion('type', [
  event('server.connected', {}),
  event('message.updated', { info: messageSchema }),
  event('message.part.updated', { part: partSchema }),
  event('message.part.delta', { partID: id, field: z.string(), delta: z.string() }),
  event('todo.updated', { sessionID: id, todos: z.array(z.object({ content: z.string(), status: z.string() })) }),
  event('session.status', {
    sessionID: id,
    status: z.discriminatedUnion('type', [
      z.object({ type: z.enum(['idle', 'busy']) }),
      z.object({ type: z.literal('retry'), attempt: z.number(), message: z.string(), next: z.number() }),
    ]),
  }),
  event('session.error', { sessionID: id.optional(), error: errorSchema }),
  event('session.compacted', { sessionID: id }),
  permissionEvent,
  event('permission.replied', { requestID: id }),
  questionEvent,
]);

const frameSchema = z.object({ payload: z.looseObject({ type: z.string() }) });

export type WireEvent = z.infer<typeof eventSchema>;
export type WireError = z.infer<typeof errorSchema>;
export type MessageInfo = z.infer<typeof messageSchema>;
export type Part = z.infer<typeof partSchema>;
export type ToolPart = z.infer<typeof toolPartSchema>;
export type Step = z.infer<typeof stepSchema>;
export type PermissionRequest = z.infer<typeof permissionEvent>['properties'];
export type QuestionRequest = z.infer<typeof questionEvent>['properties'];

/** One frame of the event stream, or the type of one that Hitch does not read. @throws if it is no frame at all. */
export function parseFrame(data: string): WireEvent | string {
  const { payload } = frameSchema.parse(JSON.parse(data));
  return eventSchema.safeParse(payload).data ?? payload.type;
}

export const sessionSchema = z.object({ id, directory: z.string() });

export const storedSchema = z.object({ info: z.object({ id, providerID: id.optional(), modelID: id.optional() }) });

export const messagesSchema = z.array(storedSchema.extend({ parts: z.array(z.unknown()) }));

const commandSchema = z.object({
  name: z.string(),
  description: z.string().nullish(),
  source: z.string().nullish(),
  agent: z.string().nullish(),
  template: z.string(),
});

export type Command = z.infer<typeof commandSchema>;

/** Without the prompts of MCP servers, whose text is not in the list. */
export const commandsSchema = z
  .array(z.unknown())
  .transform((list) => list.flatMap((each) => commandSchema.safeParse(each).data ?? []));

const modelSchema = z.object({
  name: z.string().optional(),
  limit: z.object({ context: z.number() }).optional(),
  cost: z.object({ input: z.number(), output: z.number() }).optional(),
  variants: z.record(z.string(), z.unknown()).optional(),
  capabilities: z.object({ input: z.object({ image: z.boolean() }) }).optional(),
});

/** opencode puts a stand-in where the key would be: for its free models, and for a sign-in that renews itself. */
function accessOf(source: unknown, key: unknown, apiKey: unknown): 'free' | 'subscription' | 'key' | undefined {
  if (apiKey === 'public') return 'free';
  if ((apiKey === '' && source !== 'config') || apiKey === 'opencode-oauth-dummy-key') return 'subscription';
  return (apiKey ?? key) ? 'key' : undefined;
}

/** The reply also holds API keys in clear. Parsing drops them. */
const providerSchema = z
  .object({
    id,
    name: z.string(),
    /** The variables that may hold its key. */
    env: z.array(z.string()).catch([]),
    source: z.string().optional(),
    key: z.unknown().optional(),
    options: z.object({ apiKey: z.unknown().optional() }).catch({}),
    models: z.record(id, modelSchema),
  })
  .transform(({ source, key, options, ...provider }) => ({
    ...provider,
    access: accessOf(source, key, options.apiKey),
    /** A key that the user has saved goes before one in the environment. Of several variables, opencode tells none. */
    usesKey: (value: string) => (options.apiKey ?? key ?? value) === value,
  }));

export const providersSchema = z.object({ providers: z.array(providerSchema) });

export type Provider = z.infer<typeof providerSchema>;

export const agentsSchema = z.array(
  z.object({
    name: z.string(),
    permission: z.array(z.object({ permission: z.string(), pattern: z.string(), action: z.string() })),
  }),
);

export const serversSchema = z.record(z.string(), z.object({ status: z.string(), error: z.string().optional() }));
