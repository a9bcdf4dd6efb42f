import * as z from 'zod';
import { FailureError } from './failure';
import { MODES } from './mode';

const prefix = z.string().optional().describe('Text to put before the value, such as "Bearer ".');
const name = z.string().min(1);

const secretSchema = z.union(
  [
    z.strictObject({ env: name.describe('The environment variable that holds the value.'), prefix }),
    z.strictObject({ secret: name.describe('The name given to "Hitch: Set Secret".'), prefix }),
  ],
  { error: 'must be { "env": "NAME" } or { "secret": "name" }' },
);

export const PROVIDER_APIS = ['anthropic-messages', 'openai-chat', 'openai-responses'] as const;

/** The source of the settings' JSON schema too. The harness ids come from the registry. */
export const profileSchema = (harnesses: readonly string[]) =>
  z.strictObject({
    harness: z.enum(harnesses).describe('The agent CLI to run. "acp" is any Agent Client Protocol agent.'),
    command: z
      .array(name)
      .min(1)
      .optional()
      .describe('The program and its leading arguments. Hitch finds it by itself, except for "acp".'),
    model: name.optional().describe('The model, by the name that the harness or the provider uses.'),
    mode: z.enum(MODES).default('edit').describe('What the agent may do without asking.'),
    provider: z
      .strictObject({
        baseUrl: z
          .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
          .optional()
          .describe('Where the model is served.'),
        apiKey: secretSchema.optional().describe('Where to find the key. Never the key itself.'),
        api: z.enum(PROVIDER_APIS).optional().describe("The wire format. By default the harness's own."),
      })
      .optional()
      .describe("A model server to use in place of the harness's own login."),
    env: z
      .record(
        z.string().regex(/^[^=\0]+$/),
        z.union([z.string(), secretSchema], { error: 'must be text, { "env": "NAME" } or { "secret": "name" }' }),
      )
      .optional()
      .describe('Environment variables for the agent: text or secrets.'),
  });

export type Secret = z.infer<typeof secretSchema>;
export type Profile = z.infer<ReturnType<typeof profileSchema>> & { name: string };

/** A profile with its secrets looked up. Never logged or stored. */
export interface ResolvedProfile extends Omit<Profile, 'provider' | 'env'> {
  provider?: { baseUrl?: string; apiKey?: string; api?: (typeof PROVIDER_APIS)[number] };
  env: Record<string, string>;
}

export function badProfile(profile: string, problem: string): FailureError {
  const message = `Profile "${profile}": ${problem}. Correct it in the setting hitch.profiles.`;
  return new FailureError({ kind: 'bad-profile', message, fixes: [{ action: 'edit-profiles' }] });
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = (...more: string[]) => `"${[...issue.path.map(String), ...more].join('.')}"`;
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys.map((key) => `${field(key)} is not a field that this version of Hitch knows`).join('; ');
    case 'invalid_value':
      return `${field()} must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
    case 'invalid_type': {
      const type = issue.expected === 'record' ? 'object' : issue.expected;
      return `${issue.path.length ? field() : 'it'} must be ${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;
    }
    case 'too_small':
      return `${field()} must not be empty`;
    case 'invalid_key':
      return `${field()} is not a valid variable name`;
    default:
      return `${field()} ${issue.message}`;
  }
}

/** @throws FailureError that names every wrong field. */
export function parseProfile(name: string, value: unknown, harnesses: readonly string[]): Profile {
  const result = profileSchema(harnesses).safeParse(value);
  if (!result.success) throw badProfile(name, result.error.issues.map(describeIssue).join('; '));
  return { ...result.data, name };
}
