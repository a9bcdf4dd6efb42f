// What Hitch reads beyond the protocol: the records of Kimi's session logs, and the arguments of its tools.
import * as z from 'zod';
import { maybe } from '../acp/wire';

const record = <Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), time: z.number(), ...shape });

const words = maybe(z.string());
/** A number in some records, and text in others. */
const turnId = z.coerce.string();

const turnError = z.object({
  code: words,
  message: z.string(),
  details: maybe(z.object({ statusCode: maybe(z.number()) })),
});

const approval = z.object({
  turnId,
  toolCallId: z.string(),
  toolName: z.string(),
  action: z.string(),
  display: z.object({
    kind: z.string(),
    command: words,
    cwd: words,
    path: words,
    plan: words,
    detail: z.unknown().optional(),
  }),
});

const step = z.discriminatedUnion('type', [
  z.object({ type: z.literal('content.part'), stepUuid: words, part: z.object({ text: words, think: words }) }),
  z.object({ type: z.literal('tool.call'), toolCallId: z.string(), name: z.string(), args: z.unknown().optional() }),
  z.object({
    type: z.literal('tool.result'),
    toolCallId: z.string(),
    result: z.object({ output: z.unknown().optional(), isError: maybe(z.boolean()) }),
  }),
]);

/** What happens while an agent works. */
export const activitySchema = z.discriminatedUnion('type', [
  record('turn.prompt', { turnId, promptId: words, origin: z.object({ kind: z.string() }) }),
  record('turn.ended', { reason: z.string(), error: maybe(turnError) }),
  record('turn.step.retrying', {
    failedAttempt: z.number(),
    delayMs: z.number(),
    errorMessage: z.string(),
    statusCode: maybe(z.number()),
  }),
  record('usage.record', {
    usage: z.object({
      inputOther: z.number(),
      output: z.number(),
      inputCacheRead: z.number(),
      inputCacheCreation: z.number(),
    }),
  }),
  record('context.append_loop_event', { event: step }),
  record('full_compaction.begin', {}),
  record('full_compaction.complete', {}),
  record('full_compaction.cancel', {}),
  record('interaction.request', { id: z.string(), request: approval }),
  record('interaction.resolved', { id: z.string() }),
  record('subagent.spawned', { subagentId: z.string().regex(/^[\w-]+$/), parentToolCallId: z.string() }),
]);

const settings = { modelAlias: words, thinkingEffort: words, systemPrompt: words };

/** How an agent is set up. Kimi replays these when it resumes a session. */
export const setupSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('metadata'), protocol_version: z.string() }),
  record('profile.bind', { ...settings, activeToolNames: maybe(z.array(z.string())) }),
  record('config.update', settings),
  record('tools.set_active_tools', { names: z.array(z.string()) }),
  record('tools.reset_active_tools', {}),
]);

export const argumentsSchema = z
  .object({
    command: words,
    cwd: words,
    path: words,
    pattern: words,
    url: words,
    query: words,
    description: words,
    skill: words,
    run_in_background: maybe(z.boolean()),
    todos: maybe(z.array(z.object({ title: z.string(), status: z.string() }))),
  })
  .catch({});

const choices = z.array(z.object({ const: z.string(), description: words }));

/** Kimi's questions as a form: `message` has a line for each. */
export const formSchema = z.object({
  message: z.string(),
  requestedSchema: z.object({
    properties: z.record(
      z.string(),
      z.object({ title: words, oneOf: choices.optional(), items: z.object({ anyOf: choices }).optional() }),
    ),
  }),
});

export const sessionSchema = z.object({ sessionId: z.string() });

export const optionsSchema = z.object({
  configOptions: z.array(
    z.object({ id: z.string(), currentValue: words, options: maybe(z.array(z.object({ value: z.string() }))) }),
  ),
});

export type Activity = z.infer<typeof activitySchema>;
export type Approval = z.infer<typeof approval>;
export type Step = z.infer<typeof step>;
export type TurnError = z.infer<typeof turnError>;

export const hookSchema = z.object({ tool_name: z.string(), tool_input: z.unknown(), tool_call_id: z.string() });
export type HookCall = z.infer<typeof hookSchema>;
