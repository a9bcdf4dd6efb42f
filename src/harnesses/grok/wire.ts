// What Grok sends beyond the protocol.
import * as z from 'zod';
import { maybe } from '../acp/wire';

const text = maybe(z.string());
const count = maybe(z.number());

export const initializeSchema = z.object({
  _meta: maybe(z.object({ defaultAuthMethodId: text })),
});

const efforts = maybe(z.object({ reasoningEfforts: maybe(z.array(z.object({ id: z.string() }))) }));

export const sessionSchema = z.object({
  models: maybe(
    z.object({
      currentModelId: text,
      availableModels: z.array(z.object({ modelId: z.string(), description: text, _meta: efforts })),
    }),
  ),
});

export const infoSchema = z.object({
  result: z.object({ turnIndex: z.number(), context: maybe(z.object({ used: z.number(), total: z.number() })) }),
});

export const forkSchema = z.object({ newSessionId: z.string() });

export const rewindSchema = z.object({ success: z.boolean(), error: text });

export const errorDataSchema = z.object({ message: z.string(), http_status: count });

export const noticeSchema = z.object({
  sessionId: z.string(),
  update: z.discriminatedUnion('sessionUpdate', [
    z.object({
      sessionUpdate: z.literal('response_completed'),
      usage: maybe(
        z.object({
          input_tokens: count,
          output_tokens: count,
          reasoning_tokens: count,
          cache_read_input_tokens: count,
          cache_creation_input_tokens: count,
        }),
      ),
    }),
    z.object({
      sessionUpdate: z.literal('retry_state'),
      type: z.string(),
      attempt: count,
      reason: text,
      message: text,
    }),
    z.object({
      sessionUpdate: z.literal('turn_completed'),
      prompt_id: text,
      stop_reason: z.string(),
      usage: maybe(z.object({ costUsdTicks: count })),
    }),
    z.object({
      sessionUpdate: z.literal('subagent_spawned'),
      subagent_id: z.string(),
      child_session_id: z.string(),
      description: text,
    }),
    z.object({ sessionUpdate: z.literal('subagent_finished'), child_session_id: z.string() }),
    z.object({ sessionUpdate: z.literal('auto_compact_completed') }),
  ]),
});

export const queueSchema = z.object({ sessionId: z.string(), runningPromptId: text });

export const billingSchema = z.object({
  config: z.object({ creditUsagePercent: count, currentPeriod: maybe(z.object({ end: text })) }),
});

export const hookSchema = z.object({ toolUseId: z.string(), cwd: text });

export const questionsSchema = z.object({
  questions: z.array(
    z.object({
      question: z.string(),
      options: z.array(z.object({ label: z.string(), description: text })),
      multiSelect: maybe(z.boolean()),
    }),
  ),
});

export const planSchema = z.object({ planContent: text });

export const toolMetaSchema = z.object({ 'x.ai/tool': z.object({ name: z.string(), kind: text }) });

/** The fields of all tools that Hitch reads. */
export const inputSchema = z.object({
  command: text,
  file_path: text,
  old_string: text,
  new_string: text,
  replace_all: maybe(z.union([z.boolean(), z.stringbool(), z.number().transform(Boolean)])),
  content: text,
  target_file: text,
  target_directory: text,
  path: text,
  pattern: text,
  query: text,
  url: text,
  description: text,
  prompt: text,
  isolation: text,
  cwd: text,
  tool_name: text,
});

export const outputSchema = z.object({
  exit_code: count,
  /** A search's, as bytes. */
  stdout: maybe(z.array(z.number())),
  /** A listing's. */
  Content: maybe(z.object({ content: z.string() })),
  /** A sub-agent's answer, or an MCP tool's under the name of its outcome. */
  output: maybe(z.union([z.string(), z.record(z.string(), z.string())])),
});

export type Notice = z.infer<typeof noticeSchema>['update'];
export type Hook = z.infer<typeof hookSchema>;
export type Input = z.infer<typeof inputSchema>;

export const serverFailureSchema = z.object({
  name: z.string(),
  status: z.literal('unavailable'),
  reason: z.string().regex(/fail/),
  detail: z.string().nullish(),
});
