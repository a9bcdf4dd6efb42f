import { event, paced, texts } from './parts.mjs';

const candidate = (parts, more) => ({ candidates: [{ index: 0, content: { role: 'model', parts }, ...more }] });

export const gemini = {
  api: 'gemini',
  path: /:(streamG|g)enerateContent$/,
  read: (body, url) => ({
    model: /models\/(.+):/.exec(url.pathname)[1],
    system: texts(body.systemInstruction?.parts),
    tools: (body.tools ?? []).flatMap((tool) => tool.functionDeclarations ?? []).map((tool) => tool.name),
    messages: body.contents.flatMap(({ role, parts }) => [
      ...parts
        .filter((part) => part.functionResponse)
        .map(({ functionResponse: { response } }) => ({
          role: 'tool',
          blocks: [typeof response.output === 'string' ? response.output : JSON.stringify(response)],
        })),
      { role: role === 'model' ? 'assistant' : 'user', blocks: texts(parts) },
    ]),
  }),
  error: (code, message) => ({ error: { code, message } }),
  limit({ plan, seconds }) {
    const error = {
      code: 429,
      message: 'Resource has been exhausted (e.g. check quota).',
      status: 'RESOURCE_EXHAUSTED',
    };
    if (!seconds) return { body: { error } };
    const detail = (type, fields) => ({ '@type': `type.googleapis.com/google.rpc.${type}`, ...fields });
    const span = `${Math.floor(seconds / 3600)}h${Math.floor(seconds / 60) % 60}m${seconds % 60}s`;
    const message = plan
      ? `You have exhausted your capacity on this model. Your quota will reset after ${span}.`
      : `You exceeded your current quota, please check your plan and billing details.\nPlease retry in ${seconds}s.`;
    const cause = plan
      ? detail('ErrorInfo', { reason: 'QUOTA_EXHAUSTED', domain: 'cloudcode-pa.googleapis.com' })
      : detail('QuotaFailure', { violations: [{ quotaId: 'GenerateRequestsPerMinutePerProjectPerModel' }] });
    const details = [cause, detail('RetryInfo', { retryDelay: `${seconds}s` })];
    return { body: { error: { ...error, message, details } } };
  },
  noCredit: () => [
    429,
    { error: { code: 429, message: 'Your prepayment credits are depleted.', status: 'RESOURCE_EXHAUSTED' } },
  ],
  whole: ({ model, text, calls, usage }) => ({
    ...candidate(
      [
        ...(text.length ? [{ text: text.join('') }] : []),
        ...calls.map(({ id, name, input }) => ({ functionCall: { id, name, args: input } })),
      ],
      { finishReason: 'STOP' },
    ),
    modelVersion: model,
    usageMetadata: {
      promptTokenCount: usage.input,
      candidatesTokenCount: usage.output,
      totalTokenCount: usage.input + usage.output,
    },
  }),
  *stream(reply) {
    // Gemini sends a thought whole, and its CLI trims each chunk.
    if (reply.thinking.length) yield paced(candidate([{ text: reply.thinking.join(''), thought: true }]));
    for (const text of reply.text) yield paced(candidate([{ text }]));
    yield event(this.whole({ ...reply, text: [] }));
  },
};
