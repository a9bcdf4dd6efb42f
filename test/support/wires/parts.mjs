// What the wire formats of the scripted model share. Each reads a request, and writes a reply whole or as a stream.
export const event = (data) => ({ data });
/** A chunk of text, after which the script's delay applies. */
export const paced = (data) => ({ data, paced: true });

export const texts = (content) =>
  typeof content === 'string' ? [content] : (content ?? []).flatMap((part) => part.text ?? []);

export const openaiError = (status, message) => ({ error: { message, type: 'scripted_error', code: String(status) } });

export function openaiLimit({ plan, seconds, at }) {
  if (!plan) {
    const message = `Rate limit reached for requests per min.${seconds ? ` Please try again in ${seconds}s.` : ''}`;
    return {
      body: { error: { message, type: 'requests', code: 'rate_limit_exceeded' } },
      headers: seconds && { 'retry-after': seconds },
    };
  }
  const error = { type: 'usage_limit_reached', message: 'The usage limit has been reached', plan_type: 'plus' };
  return {
    body: { error: { ...error, resets_at: at, resets_in_seconds: seconds } },
    headers: {
      'x-codex-primary-used-percent': 100,
      'x-codex-primary-window-minutes': 300,
      'x-codex-primary-reset-at': at,
    },
  };
}

export function openaiNoCredit() {
  const message = 'You exceeded your current quota, please check your plan and billing details.';
  return [429, { error: { message, type: 'insufficient_quota', code: 'insufficient_quota' } }];
}
