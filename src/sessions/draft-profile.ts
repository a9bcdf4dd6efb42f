// The answers that "New Profile" has so far, and the profile that they make.
import type { Mode } from '../core/mode';
import type { ProviderApi, Secret } from '../core/profile';
import type { Harness } from '../harnesses/harness';

export interface Source {
  kind: 'login' | 'existing' | 'account' | 'key' | 'server';
  label: string;
  detail: string;
  api?: ProviderApi;
  /** Given where the address is known, and need not be asked. */
  baseUrl?: string;
}

/** An answer stays when an earlier one changes, and counts only where the source needs it. */
export interface Draft {
  harness?: Harness;
  source?: Source;
  command?: string;
  account?: string;
  baseUrl?: string;
  key?: string;
  model?: string;
  effort?: string;
  mode?: Mode;
  name?: string;
}

const VENDORS = [
  { name: 'Anthropic', api: 'anthropic-messages', baseUrl: 'https://api.anthropic.com' },
  { name: 'OpenAI', api: 'openai-responses', baseUrl: 'https://api.openai.com/v1' },
] as const;

const KEPT = "It is kept in the editor's secret storage";

function providersOf({ capabilities: { apis, anyVendor } }: Harness): Source[] {
  const keys: Source[] = anyVendor
    ? VENDORS.filter(({ api }) => apis.includes(api)).map(({ name, ...where }) => {
        return { kind: 'key', label: `An ${name} API key`, detail: KEPT, ...where };
      })
    : [{ kind: 'key', label: 'An API key', detail: KEPT }];
  // More servers speak the older of OpenAI's two.
  const openAi = (['openai-chat', 'openai-responses'] as const).find((api) => apis.includes(api));
  const servers: Source[] = [
    {
      kind: 'server',
      label: 'An OpenAI-compatible server',
      detail: `Local or hosted, with ${openAi === 'openai-chat' ? '/chat/completions' : '/responses'}`,
      api: openAi,
    },
    {
      kind: 'server',
      label: 'An Anthropic-compatible server',
      detail: 'Local or hosted, with /v1/messages',
      api: 'anthropic-messages',
    },
  ];
  return [...keys, ...servers.filter(({ api }) => api && apis.includes(api))];
}

/** The ways to pay for a model that this harness can honour. */
export function sourcesOf(harness: Harness): Source[] {
  const { name, lacks = {} } = harness;
  const account: Source = {
    kind: 'account',
    label: 'Another account',
    detail: 'A sign-in of its own, beside the first',
  };
  return [
    { kind: 'login', label: `The login of ${name}`, detail: 'With a config home that Hitch keeps apart from yours' },
    { kind: 'existing', label: 'My existing setup', detail: 'Your own login, settings, hooks and MCP servers' },
    ...(lacks.account ? [] : [account]),
    ...(lacks.provider ? [] : providersOf(harness)),
  ];
}

/** Splits at spaces outside quotes. A backslash is an ordinary character, as in a Windows path. */
export const wordsOf = (line: string): string[] =>
  (line.match(/(?:"[^"]*"|'[^']*'|\S)+/g) ?? []).map((word) => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));

export const hasProvider = ({ source }: Draft): boolean => source?.kind === 'key' || source?.kind === 'server';

/** The profile as the settings hold it, or with the key itself to run it. Unanswered fields are undefined. */
export function profileOf<Key extends Secret | string>(draft: Draft, apiKey: Key) {
  const { harness, source, model, effort, mode } = draft;
  const baseUrl = source?.kind === 'server' ? draft.baseUrl : source?.baseUrl;
  return {
    harness: harness?.id ?? '',
    command: harness?.program ? undefined : wordsOf(draft.command ?? ''),
    home: source?.kind === 'existing' ? ('user' as const) : undefined,
    account: source?.kind === 'account' ? draft.account : undefined,
    provider: hasProvider(draft) ? { baseUrl, apiKey: draft.key ? apiKey : undefined, api: source?.api } : undefined,
    model,
    effort,
    mode,
  };
}

export function unusedName(wanted: string, isTaken: (name: string) => boolean): string {
  let name = wanted;
  for (let number = 2; isTaken(name); number++) name = `${wanted}-${number}`;
  return name;
}
