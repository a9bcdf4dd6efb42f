import { event, openaiError, paced, texts } from './parts.mjs';

export const responses = {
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
