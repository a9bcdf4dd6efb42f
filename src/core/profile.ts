import * as z from 'zod';
import { environmentProblem, environmentSchema } from './environment';
import { FailureError } from './failure';
import { MODES } from './mode';

const prefix = z.string().optional().describe('Text to put before the value, such as "Bearer ".');
const name = z.string().min(1);
const seconds = z.number().min(0).optional();

const secretSchema = z.union(
  [
    z.strictObject({ env: name.describe('The environment variable that holds the value.'), prefix }),
    z.strictObject({ secret: name.describe('The name given to "Hitch: Set Secret".'), prefix }),
  ],
  { error: 'must be { "env": "NAME" } or { "secret": "name" }' },
);

const httpUrl = z.url({ protocol: /^https?$/, error: 'must be an http or https URL' });
const textOrSecret = z.union([z.string(), secretSchema], {
  error: 'must be text, { "env": "NAME" } or { "secret": "name" }',
});
const variables = z.record(z.string().regex(/^[^=\0]+$/, 'is not a valid variable name'), textOrSecret);
export const headersSchema = z.record(
  z.string().regex(/^[\w!#$%&'*+.^`|~-]+$/, 'is not a valid header name'),
  textOrSecret,
);

const mcpServerSchema = z.union(
  [
    z.strictObject({
      url: httpUrl.describe('The address of a server that speaks streamable HTTP.'),
      headers: headersSchema.optional().describe('Headers for each request: text or secrets.'),
    }),
    z.strictObject({
      command: z.array(name).min(1).describe('The program and its arguments. No shell reads them.'),
      env: variables.optional().describe('Environment variables for the server: text or secrets.'),
    }),
  ],
  { error: 'must have either a "url" or a "command"' },
);

export const PROVIDER_APIS = ['anthropic-messages', 'openai-chat', 'openai-responses'] as const;
export type ProviderApi = (typeof PROVIDER_APIS)[number];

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
    effort: name.optional().describe('How hard the model thinks, by the name that the harness uses, such as "high".'),
    mode: z.enum(MODES).default('edit').describe('What the agent may do without asking.'),
    provider: z
      .strictObject({
        baseUrl: httpUrl.optional().describe('Where the model is served.'),
        apiKey: secretSchema.optional().describe('Where to find the key. Never the key itself.'),
        api: z.enum(PROVIDER_APIS).optional().describe("The wire format. By default the harness's own."),
      })
      .optional()
      .describe("A model server to use in place of the harness's own login."),
    home: z
      .enum(['private', 'user'])
      .optional()
      .describe('"private" (the default): a config home that Hitch keeps. "user": the CLI\'s normal config and login.'),
    account: name.optional().describe('Any name. Profiles with the same one share a private home and a sign-in.'),
    projectConfig: z.boolean().optional().describe("Run the repository's own hooks and MCP servers. Off by default."),
    instructions: name.optional().describe('Text to add to the system prompt.'),
    systemPrompt: name.optional().describe("Text to use in place of the harness's system prompt."),
    skills: z.array(name).optional().describe('Folders that hold skills, each as <name>/SKILL.md.'),
    env: variables.optional().describe('Environment variables for the agent: text or secrets.'),
    mcp: z
      .record(z.string().regex(/^[\w-]+$/, 'must be named with letters, digits, "-" and "_" only'), mcpServerSchema)
      .optional()
      .describe('MCP servers for the agent, by name.'),
    tools: z
      .strictObject({
        builtin: z
          .boolean()
          .optional()
          .describe("false takes away the harness's own tools. Those of MCP servers stay."),
        web: z
          .boolean()
          .optional()
          .describe("false takes away the harness's tools for fetching and searching the web."),
        editor: z
          .boolean()
          .optional()
          .describe("false takes away Hitch's tools for the editor's diagnostics, selection and symbols."),
        agents: z
          .boolean()
          .optional()
          .describe(
            'true lets the agent delegate to other profiles, wait, take locks and set a status. Off by default.',
          ),
      })
      .optional()
      .describe('The tools that the agent has.'),
    fallback: z.array(name).optional().describe('The profiles to go on with at a rate or usage limit, in this order.'),
    timeouts: z
      .strictObject({
        idleSeconds: seconds.describe(
          'End a turn in which the agent shows nothing for this long. By default 600, with no limit while a tool runs. 0: never.',
        ),
        turnSeconds: seconds.describe('End a turn that takes longer than this. By default, and with 0: never.'),
      })
      .optional()
      .describe('Both stand still while the agent waits for your answer.'),
    environment: environmentSchema.optional().describe('Where the agent runs. By default here, as you.'),
    hooks: z
      .strictObject({
        before: z.array(name).optional().describe('Shell lines to run before each turn. One that fails stops it.'),
        after: z.array(name).optional().describe('Shell lines to run after each turn. One that fails is reported.'),
      })
      .optional()
      .describe("They run in the profile's environment, in the session's folder."),
  });

export type Secret = z.infer<typeof secretSchema>;
export type Profile = z.infer<ReturnType<typeof profileSchema>> & { name: string };

/** A profile with its secrets looked up. Never logged or stored. */
export interface ResolvedProfile extends Omit<Profile, 'provider' | 'env' | 'mcp'> {
  provider?: { baseUrl?: string; apiKey?: string; api?: ProviderApi };
  env: Record<string, string>;
  mcp?: Record<string, McpServer>;
}

export type McpServer =
  | {
      url: string;
      headers: Record<string, string>;
      /** Marks Hitch's own. An agent that cannot take it goes without, unless `neededFor` names what asked for it. */
      hitch?: { neededFor?: string };
    }
  | { command: string[]; env: Record<string, string> };

export function badProfile(profile: string, problem: string): FailureError {
  const message = `Profile "${profile}": ${problem}. Correct it in the setting hitch.profiles.`;
  return new FailureError({ kind: 'bad-profile', message, fixes: [{ action: 'edit-profiles' }] });
}

/** A profile is exact: what its harness cannot do is refused, never passed over. `why` follows "because". */
export const cannotHonour = ({ name, harness }: Pick<Profile, 'name' | 'harness'>, field: string, why: string) =>
  badProfile(name, `the harness "${harness}" cannot honour "${field}", because ${why}`);

const isOtherForm = (issue: z.core.$ZodIssue) =>
  issue.code === 'unrecognized_keys' && issue.keys.some((key) => key === 'url' || key === 'command');

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = (...more: string[]) => `"${[...issue.path.map(String), ...more].join('.')}"`;
  switch (issue.code) {
    case 'unrecognized_keys':
      return issue.keys.map((key) => `${field(key)} is not a field that this version of Hitch knows`).join('; ');
    case 'invalid_value':
      return `${field()} must be one of ${issue.values.map((value) => JSON.stringify(value)).join(', ')}`;
    case 'invalid_type': {
      const type = issue.expected === 'record' ? 'object' : issue.expected === 'int' ? 'integer' : issue.expected;
      return `${issue.path.length ? field() : 'it'} must be ${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`;
    }
    case 'too_small':
      return `${field()} must not be ${issue.origin === 'number' ? 'negative' : 'empty'}`;
    case 'invalid_key':
      return `${field()} ${issue.issues[0]?.message}`;
    case 'invalid_union': {
      // Where a server is plainly meant as one of the two forms, that form's complaint says more.
      const isServer = issue.path[0] === 'mcp' && issue.path.length === 2;
      const [only, other] = isServer ? issue.errors.filter((form) => !form.some(isOtherForm)) : [];
      if (!only || other) return `${field()} ${issue.message}`;
      return only.map((each) => describeIssue({ ...each, path: [...issue.path, ...each.path] })).join('; ');
    }
    default:
      return `${field()} ${issue.message}`;
  }
}

export const describeIssues = ({ issues }: z.ZodError): string => issues.map(describeIssue).join('; ');

/** Building one takes milliseconds, and a profile is read at every change of a session's state. */
const schemas = new WeakMap<readonly string[], ReturnType<typeof profileSchema>>();

/** @throws FailureError that names every wrong field. */
export function parseProfile(name: string, value: unknown, harnesses: readonly string[]): Profile {
  const schema = schemas.get(harnesses) ?? profileSchema(harnesses);
  schemas.set(harnesses, schema);
  const result = schema.safeParse(value);
  if (!result.success) throw badProfile(name, describeIssues(result.error));
  if (result.data.account && result.data.home === 'user') {
    throw badProfile(name, '"account" is a private home of its own, so it cannot go with "home": "user"');
  }
  const misplaced = environmentProblem(result.data.environment);
  if (misplaced) throw badProfile(name, misplaced);
  if (result.data.fallback?.includes(name)) throw badProfile(name, '"fallback" must name other profiles, not itself');
  return { ...result.data, name };
}
