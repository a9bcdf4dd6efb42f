// A turn as a span in OTLP's JSON encoding. Each attribute is named here, so no text can get in by way of a new field.
import { randomBytes } from 'node:crypto';
import type { TurnResult } from '../result';

const KIND_INTERNAL = 1;
const STATUS_ERROR = 2;

const text = (key: string, value?: string) => (value ? [{ key, value: { stringValue: value } }] : []);
const isKnown = (value?: number): value is number => Number.isFinite(value);
const count = (key: string, value?: number) =>
  isKnown(value) ? [{ key, value: { intValue: String(Math.round(value)) } }] : [];
const nanos = (ms: number) => `${Math.round(ms)}000000`;

/** @param endedAt epoch milliseconds */
export function spanOf(session: string, result: TurnResult, endedAt: number): object {
  const { profile, earlier, harness, model, status, error, durationMs = 0, usage, ownUsage } = result;
  // A delegated session has spans of its own.
  const { input, output, reasoning, cacheRead, cacheWrite, costUsd } = ownUsage ?? usage ?? {};
  return {
    traceId: randomBytes(16).toString('hex'),
    spanId: randomBytes(8).toString('hex'),
    name: `invoke_agent ${profile}`,
    kind: KIND_INTERNAL,
    startTimeUnixNano: nanos(endedAt - Math.max(0, durationMs)),
    endTimeUnixNano: nanos(endedAt),
    attributes: [
      ...text('gen_ai.operation.name', 'invoke_agent'),
      ...text('gen_ai.conversation.id', session),
      ...text('gen_ai.agent.name', profile),
      ...text('gen_ai.request.model', model),
      // OpenTelemetry counts the cached tokens as input, and Hitch does not.
      ...count('gen_ai.usage.input_tokens', isKnown(input) ? input + (cacheRead ?? 0) + (cacheWrite ?? 0) : undefined),
      ...count('gen_ai.usage.cache_read.input_tokens', cacheRead),
      ...count('gen_ai.usage.cache_creation.input_tokens', cacheWrite),
      ...count('gen_ai.usage.output_tokens', output),
      ...count('gen_ai.usage.reasoning.output_tokens', reasoning),
      ...(isKnown(costUsd) ? [{ key: 'hitch.cost_usd', value: { doubleValue: costUsd } }] : []),
      ...text('hitch.harness', harness),
      ...text('hitch.earlier_profiles', earlier?.join(',')),
      ...text('hitch.outcome', status),
      ...text('error.type', error?.kind),
    ],
    status: status === 'failed' ? { code: STATUS_ERROR } : {},
  };
}

export const requestOf = (spans: object[], version: string): object => ({
  resourceSpans: [
    {
      resource: { attributes: [...text('service.name', 'hitch'), ...text('service.version', version)] },
      scopeSpans: [{ scope: { name: 'hitch', version }, spans }],
    },
  ],
});
