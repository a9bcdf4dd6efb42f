// The SDK validates what an agent asks and announces, but not what it answers. These are the answers that Hitch reads.
import * as z from 'zod';

/** Agents differ in what they leave out, set to null or get wrong, and none of that is worth a failure. */
export const maybe = <Schema extends z.ZodType>(schema: Schema) => schema.optional().catch(undefined);

const offered = maybe(z.object({}));

export const initializeSchema = z.object({
  protocolVersion: z.number(),
  agentCapabilities: maybe(
    z.object({
      loadSession: maybe(z.boolean()),
      promptCapabilities: maybe(z.object({ image: maybe(z.boolean()) })),
      mcpCapabilities: maybe(z.object({ http: maybe(z.boolean()) })),
      sessionCapabilities: maybe(
        z.object({ resume: offered, close: offered, delete: offered, additionalDirectories: offered }),
      ),
    }),
  ),
});

const described = { name: z.string(), description: maybe(z.string()) };
const choice = z.object({ value: z.string(), ...described });

export const settingsSchema = z.object({
  configOptions: maybe(
    z.array(
      z.object({
        id: z.string(),
        category: maybe(z.string()),
        currentValue: maybe(z.string()),
        options: maybe(z.array(z.union([choice, z.object({ options: z.array(choice) })]))),
      }),
    ),
  ),
  /** What agents sent before there were config options. */
  models: maybe(z.object({ availableModels: z.array(z.object({ modelId: z.string(), ...described })) })),
});

export const newSessionSchema = z.object({ sessionId: z.string() });

const count = maybe(z.number());

export const promptResultSchema = z.object({
  stopReason: z.string(),
  _meta: maybe(z.record(z.string(), z.unknown())),
  usage: maybe(
    z.object({
      totalTokens: count,
      inputTokens: z.number(),
      outputTokens: z.number(),
      thoughtTokens: count,
      cachedReadTokens: count,
      cachedWriteTokens: count,
    }),
  ),
});

export const commandInputSchema = z.object({ command: z.union([z.string(), z.array(z.string())]) });

/** An error's `data`, or a provider's error body passed on as the message. */
export const errorDetailSchema = z.object({
  message: maybe(z.string()),
  details: maybe(z.string()),
  http_status: count,
  error: maybe(z.object({ message: z.string() })),
});

export type Capabilities = NonNullable<z.infer<typeof initializeSchema>['agentCapabilities']>;
export type Settings = z.infer<typeof settingsSchema>;
export type ConfigOption = NonNullable<Settings['configOptions']>[number];
export type PromptResult = z.infer<typeof promptResultSchema>;
