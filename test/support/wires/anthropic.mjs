import { event, paced, texts } from './parts.mjs';

const ANTHROPIC_ERRORS = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' };

export const anthropic = {
  api: 'anthropic-messages',
  path: /\/v1\/messages$/,
  read: (body) => ({
    system: texts(body.system),
    tools: (body.tools ?? []).map((tool) => tool.name),
    messages: body.messages.flatMap(({ role, content }) => [
      ...(Array.isArray(content) ? content : [])
        .filter((block) => block.type === 'tool_result')
        .map((block) => ({ role: 'tool', blocks: texts(block.content) })),
      { role, blocks: texts(content) },
    ]),
  }),
  error: (status, message) => ({ type: 'error', error: { type: ANTHROPIC_ERRORS[status] ?? 'api_error', message } }),
  limit: ({ plan, seconds, at }) => ({
    body: anthropic.error(429, "This request would exceed your account's rate limit. Please try again later."),
    headers: {
      ...(seconds && { 'retry-after': seconds }),
      ...(plan && {
        'anthropic-ratelimit-unified-status': 'rejected',
        'anthropic-ratelimit-unified-representative-claim': 'five_hour',
        'anthropic-ratelimit-unified-reset': at,
        'anthropic-ratelimit-unified-5h-status': 'rejected',
        'anthropic-ratelimit-unified-5h-utilization': 1,
        'anthropic-ratelimit-unified-5h-reset': at,
      }),
    },
  }),
  noCredit: () => [400, anthropic.error(400, 'Your credit balance is too low to access the Anthropic API.')],
  whole: ({ id, model, text, calls, usage }) => ({
    id: `msg_${id}`,
    type: 'message',
    role: 'assistant',
    model,
    content: [
      ...(text.length ? [{ type: 'text', text: text.join('') }] : []),
      ...calls.map((call) => ({ type: 'tool_use', ...call })),
    ],
    stop_reason: calls.length ? 'tool_use' : 'end_turn',
    stop_sequence: null,
    usage: { input_tokens: usage.input, output_tokens: usage.output },
  }),
  *stream(reply) {
    const whole = this.whole(reply);
    const usage = { ...whole.usage, output_tokens: 0 };
    yield event({ type: 'message_start', message: { ...whole, content: [], stop_reason: null, usage } });
    let index = 0;
    function* block(start, deltas) {
      yield event({ type: 'content_block_start', index, content_block: start });
      for (const delta of deltas) yield paced({ type: 'content_block_delta', index, delta });
      yield event({ type: 'content_block_stop', index: index++ });
    }
    if (reply.thinking.length) {
      yield* block({ type: 'thinking', thinking: '', signature: '' }, [
        ...reply.thinking.map((thinking) => ({ type: 'thinking_delta', thinking })),
        { type: 'signature_delta', signature: 'c2NyaXB0ZWQ=' },
      ]);
    }
    if (reply.text.length) {
      const deltas = reply.text.map((text) => ({ type: 'text_delta', text }));
      yield* block({ type: 'text', text: '' }, deltas);
    }
    for (const call of reply.calls) {
      const delta = { type: 'input_json_delta', partial_json: JSON.stringify(call.input) };
      yield* block({ type: 'tool_use', ...call, input: {} }, [delta]);
    }
    const delta = { stop_reason: whole.stop_reason, stop_sequence: null };
    yield event({ type: 'message_delta', delta, usage: whole.usage });
    yield event({ type: 'message_stop' });
  },
};
