// What the wire formats of the scripted model share. Each reads a request, and writes a reply whole or as a stream.
export const event = (data) => ({ data });
/** A chunk of text, after which the script's delay applies. */
export const paced = (data) => ({ data, paced: true });

export const texts = (content) =>
  typeof content === 'string' ? [content] : (content ?? []).flatMap((part) => part.text ?? []);

export const openaiError = (status, message) => ({ error: { message, type: 'scripted_error', code: String(status) } });
