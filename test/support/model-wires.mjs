// The wire formats of the scripted model. Each reads a request, and writes a reply whole or as a stream of events.
const event = (data) => ({ data });
/** A chunk of text, after which the script's delay applies. */
const paced = (data) => ({ data, paced: true });

const texts = (content) =>
  typeof content === 'string' ? [content] : (content ?? []).flatMap((part) => part.text ?? []);

const ANTHROPIC_ERRORS = { 400: 'invalid_request_error', 401: 'authentication_error', 429: 'rate_limit_error' };
const openaiError = (status, message) => ({ error: { message, type: 'scripted_error', code: String(status) } });

const anthropic = {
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

const chat = {
  api: 'openai-chat',
  path: /\/chat\/completions$/,
  read: (body) => ({
    system: [],
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages: body.messages.map(({ role, content }) => ({ role, blocks: texts(content) })),
  }),
  error: openaiError,
  whole({ id, model, text, calls, usage }) {
    const toolCalls = calls.map(({ id, name, input }, index) => ({
      index,
      id,
      type: 'function',
      function: { name, arguments: JSON.stringify(input) },
    }));
    const message = { role: 'assistant', content: text.join(''), ...(calls.length && { tool_calls: toolCalls }) };
    return {
      id: `chatcmpl-${id}`,
      object: 'chat.completion',
      created: Math.floor(Date.now() / 1000),
      model,
      choices: [{ index: 0, message, finish_reason: calls.length ? 'tool_calls' : 'stop' }],
      usage: { prompt_tokens: usage.input, completion_tokens: usage.output, total_tokens: usage.input + usage.output },
    };
  },
  *stream(reply) {
    const { choices, usage, ...head } = this.whole(reply);
    const chunk = (delta, finish = null) => ({
      ...head,
      object: 'chat.completion.chunk',
      choices: [{ index: 0, delta, finish_reason: finish }],
    });
    yield event(chunk({ role: 'assistant' }));
    for (const piece of reply.thinking) yield paced(chunk({ reasoning_content: piece }));
    for (const piece of reply.text) yield paced(chunk({ content: piece }));
    for (const call of choices[0].message.tool_calls ?? []) yield event(chunk({ tool_calls: [call] }));
    yield event({ ...chunk({}, choices[0].finish_reason), usage });
    yield event('[DONE]');
  },
};

const responses = {
  api: 'openai-responses',
  path: /\/responses$/,
  read: (body) => ({
    system: texts(body.instructions),
    tools: (body.tools ?? []).map((tool) => tool.name ?? tool.type),
    messages: (typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input).map((item) =>
      item.type?.endsWith('_output')
        ? { role: 'tool', blocks: texts(item.output) }
        : { role: item.role ?? 'assistant', blocks: item.role ? texts(item.content) : [] },
    ),
  }),
  error: openaiError,
  whole({ id, model, thinking, text, calls, usage }) {
    const summary = [{ type: 'summary_text', text: thinking.join('') }];
    const content = [{ type: 'output_text', text: text.join(''), annotations: [] }];
    return {
      id: `resp_${id}`,
      object: 'response',
      created_at: Math.floor(Date.now() / 1000),
      model,
      status: 'completed',
      output: [
        ...(thinking.length ? [{ type: 'reasoning', id: `rs_${id}`, summary }] : []),
        ...(text.length ? [{ type: 'message', id: `msg_${id}`, role: 'assistant', status: 'completed', content }] : []),
        ...calls.map((call) => ({
          type: 'function_call',
          id: `fc_${call.id}`,
          call_id: call.id,
          name: call.name,
          arguments: JSON.stringify(call.input),
          status: 'completed',
        })),
      ],
      usage: {
        input_tokens: usage.input,
        input_tokens_details: { cached_tokens: 0 },
        output_tokens: usage.output,
        output_tokens_details: { reasoning_tokens: 0 },
        total_tokens: usage.input + usage.output,
      },
    };
  },
  *stream(reply) {
    const response = this.whole(reply);
    let sequence = 0;
    const typed = (type, fields) => ({ type: `response.${type}`, sequence_number: sequence++, ...fields });
    yield event(typed('created', { response: { ...response, status: 'in_progress', output: [], usage: null } }));
    for (const [index, item] of response.output.entries()) {
      const at = { output_index: index, item_id: item.id };
      const added = (empty) => event(typed('output_item.added', { output_index: index, item: { ...item, ...empty } }));
      if (item.type === 'reasoning') {
        const part = { ...at, summary_index: 0 };
        yield added({ summary: [] });
        yield event(typed('reasoning_summary_part.added', { ...part, part: { ...item.summary[0], text: '' } }));
        for (const delta of reply.thinking) yield paced(typed('reasoning_summary_text.delta', { ...part, delta }));
        yield event(typed('reasoning_summary_part.done', { ...part, part: item.summary[0] }));
      } else if (item.type === 'message') {
        const part = { ...at, content_index: 0 };
        yield added({ content: [] });
        yield event(typed('content_part.added', { ...part, part: { ...item.content[0], text: '' } }));
        for (const delta of reply.text) yield paced(typed('output_text.delta', { ...part, delta }));
        yield event(typed('content_part.done', { ...part, part: item.content[0] }));
      } else {
        yield added({ arguments: '' });
        yield event(typed('function_call_arguments.delta', { ...at, delta: item.arguments }));
      }
      yield event(typed('output_item.done', { output_index: index, item }));
    }
    yield event(typed('completed', { response }));
  },
};

const candidate = (parts, more) => ({ candidates: [{ index: 0, content: { role: 'model', parts }, ...more }] });

const gemini = {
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

export const WIRES = [anthropic, chat, responses, gemini];
