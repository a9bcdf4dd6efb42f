// Profile -> opencode's config, and what Hitch's plugin adds to it.
import { pathToFileURL } from 'node:url';
import { withVersion } from '../../core/address';
import { badProfile, type McpServer, type ProviderApi, type ResolvedProfile } from '../../core/profile';
import type { Files } from './home';
import { PROVIDER_ID, type Setup } from './plugin';

const OPENAI_EFFORTS = ['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

const APIS: Record<ProviderApi, { npm: string; efforts: string[] }> = {
  'openai-chat': { npm: '@ai-sdk/openai-compatible', efforts: OPENAI_EFFORTS },
  'openai-responses': { npm: '@ai-sdk/openai', efforts: OPENAI_EFFORTS },
  'anthropic-messages': { npm: '@ai-sdk/anthropic', efforts: ['low', 'medium', 'high', 'xhigh', 'max'] },
};

const baseUrlOf = ({ api, baseUrl }: NonNullable<ResolvedProfile['provider']>) =>
  baseUrl && api === 'anthropic-messages' ? withVersion(baseUrl) : baseUrl;

function providerConfig({ name, model, provider }: ResolvedProfile): object {
  if (!provider) return {};
  const { api = 'openai-chat', baseUrl, apiKey } = provider;
  if (!model) throw badProfile(name, 'opencode needs "model" with "provider": give the name that the provider uses');
  if (!baseUrl && api === 'openai-chat') {
    throw badProfile(name, 'opencode needs "provider.baseUrl" for the "openai-chat" API');
  }
  const { npm, efforts } = APIS[api];
  // With no key at all, the vendors' packages would send the one in the environment to this server.
  const options = {
    baseURL: baseUrlOf(provider),
    apiKey: apiKey ?? (baseUrl && api !== 'openai-chat' ? 'none' : undefined),
  };
  // opencode drops images and efforts that a model is not said to take. The server can say so itself.
  const abilities = {
    attachment: true,
    modalities: { input: ['text', 'image'], output: ['text'] },
    reasoning_options: [{ type: 'effort', values: efforts }],
  };
  return {
    model: `${PROVIDER_ID}/${model}`,
    enabled_providers: [PROVIDER_ID],
    provider: { [PROVIDER_ID]: { name, npm, options, models: { [model]: abilities } } },
  };
}

/** @throws FailureError for a provider that opencode cannot use. */
export function configText(profile: ResolvedProfile, plugin: string, instructions: string[]): string {
  const json = JSON.stringify({
    share: 'disabled',
    autoupdate: false,
    snapshot: false,
    // A formatter would change the bytes that the user has just approved.
    formatter: false,
    plugin: [pathToFileURL(plugin).href],
    instructions,
    // One rejection also rejects the other waiting calls, without a reason, which would end the turn.
    experimental: { continue_loop_on_deny: true },
    ...providerConfig(profile),
  });
  // opencode expands {env:NAME} and {file:path} anywhere in the text.
  return json.replace(/\{(?=env:|file:)/g, '\\u007b');
}

const serverConfig = (server: McpServer) =>
  'url' in server
    ? { type: 'remote', url: server.url, headers: server.headers, oauth: false }
    : { type: 'local', command: server.command, environment: server.env };

export function pluginSetup(profile: ResolvedProfile, files: Files, restore: Setup['restore']): Setup {
  const { mcp = {}, skills = [], tools } = profile;
  return {
    restore,
    mcp: Object.fromEntries(Object.entries(mcp).map(([name, server]) => [name, serverConfig(server)])),
    skills,
    systemPromptFile: files.systemPrompt,
    modelFile: files.model,
    builtin: tools?.builtin ?? true,
    web: tools?.web ?? true,
  };
}
