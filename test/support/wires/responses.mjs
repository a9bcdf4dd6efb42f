import { event, openaiError, openaiLimit, openaiNoCredit, paced, texts } from './parts.mjs';

/** Text as the input makes it a call of a free-form tool. "a.b" names the tool b in the namespace a. */
function callItem({ id, name, input }) {
  const [, namespace, tool] = /^(?:(.+)\.)?(.*)$/.exec(name);
  const common = { call_id: id, namespace, name: tool, status: 'completed' };
  return typeof input === 'string'
    ? { type: 'custom_tool_call', id: `ctc_${id}`, ...common, input }
    : { type: 'function_call', id: `fc_${id}`, ...common, arguments: JSON.stringify(input) };
}

/** The tools that a script for `exec` can call are the headings of its description. */
function toolNames({ type, name = type, description = '', tools }) {
  if (type === 'namespace') return tools.flatMap(toolNames);
  const inner = type === 'custom' && name === 'exec' ? description.matchAll(/^### `(\w+)`/gm) : [];
  return [name, ...[...inner].map((match) => match[1])];
}

function messageOf(item) {
  if (item.type === 'configuration_update') return { role: 'developer', blocks: [] };
  if (item.type?.endsWith('_output')) return { role: 'tool', blocks: texts(item.output) };
  if (item.type === 'agent_message') {
    // Between Codex's agents. A task is the prompt of the one that gets it; a report is the result of waiting.
    const blocks = item.content.map((part) => part.text ?? part.encrypted_content);
    return { role: blocks[0].includes('NEW_TASK') ? 'user' : 'tool', blocks };
  }
  return { role: item.role ?? 'assistant', blocks: item.role ? texts(item.content) : [] };
}

export const responses = {
  api: 'openai-responses',
  path: /\/responses$/,
  read(body) {
    const input = typeof body.input === 'string' ? [{ role: 'user', content: body.input }] : body.input;
    // Codex's code mode sends its tools among the input.
    const tools = [...(body.tools ?? []), ...input.flatMap((item) => item.tools ?? [])];
    return {
      system: texts(body.instructions),
      tools: [...new Set(tools.flatMap(toolNames))],
      messages: input.map(messageOf),
    };
  },
  error: openaiError,
  limit: openaiLimit,
  noCredit: openaiNoCredit,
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
        ...calls.map(callItem),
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
      } else if (item.type === 'custom_tool_call') {
        yield added({ input: '' });
        yield event(typed('custom_tool_call_input.delta', { ...at, delta: item.input }));
      } else {
        yield added({ arguments: '' });
        yield event(typed('function_call_arguments.delta', { ...at, delta: item.arguments }));
      }
      yield event(typed('output_item.done', { output_index: index, item }));
    }
    yield event(typed('completed', { response }));
  },
};
