// From the settings hitch.otlp.* to an address and headers. No error repeats a value, which may be a secret.
import { FailureError } from '../../core/failure';
import { headersSchema, type Secret } from '../../core/profile';
import type { Target } from './exporter';

const PATH = '/v1/traces';

function urlOf(endpoint: unknown): string {
  const url = typeof endpoint === 'string' && URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error('The setting hitch.otlp.endpoint must be an http or https URL, such as http://localhost:4318.');
  if (url.username || url.password)
    throw new Error('The setting hitch.otlp.endpoint must hold no user or password. Put them in hitch.otlp.headers.');
  const base = url.pathname.replace(/\/+$/, '');
  url.pathname = base.endsWith(PATH) ? base : base + PATH;
  return url.href;
}

function missing(header: string, secret: Secret): Error {
  const start = `The header "${header}" in hitch.otlp.headers names the`;
  if ('env' in secret) return new Error(`${start} variable ${secret.env}, which the editor was started without.`);
  return new FailureError({
    kind: 'bad-profile',
    message: `${start} secret "${secret.secret}", which is not set. Store it with "Hitch: Set Secret".`,
    fixes: [{ action: 'set-secret', name: secret.secret }],
  });
}

/** @throws an error that names the setting and the fix */
export async function targetOf(
  written: { endpoint: unknown; headers: unknown },
  lookUp: (secret: Secret) => Promise<string | undefined>,
): Promise<Omit<Target, 'version'>> {
  const url = urlOf(written.endpoint);
  const parsed = headersSchema.safeParse(written.headers ?? {});
  if (!parsed.success) {
    throw new Error(
      'The setting hitch.otlp.headers must be an object that gives each header\'s name text, { "env": "NAME" } or { "secret": "name" }.',
    );
  }
  const headers: Record<string, string> = {};
  for (const [name, given] of Object.entries(parsed.data)) {
    const found = typeof given === 'string' ? given : await lookUp(given);
    if (typeof given !== 'string' && !found) throw missing(name, given);
    const value = `${typeof given === 'string' ? '' : (given.prefix ?? '')}${found}`.trim();
    if (/[^\t\x20-\x7e]/.test(value))
      throw new Error(`The header "${name}" in hitch.otlp.headers must be one line of ASCII text.`);
    headers[name] = value;
  }
  return { url, headers };
}
