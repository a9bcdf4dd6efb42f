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
