import { event, openaiError, openaiLimit, openaiNoCredit, paced, texts } from './parts.mjs';

export const chat = {
  api: 'openai-chat',
  path: /\/chat\/completions$/,
  read: (body) => ({
    system: [],
    tools: (body.tools ?? []).map((tool) => tool.function.name),
    messages: body.messages.map(({ role, content }) => ({ role, blocks: texts(content) })),
  }),
  error: openaiError,
  limit: openaiLimit,
  noCredit: openaiNoCredit,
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
