// Runs inside Pi: gives the process its profile, and tells Hitch what Pi's RPC does not.
// The function is passed on as text, so it can use nothing but its parameters.
import type { Report } from '../wire';
import type { Context, Modules, Order, Pi, PiModel, Settings } from './api';

export function setup(pi: Pi, settings: Settings, { ai }: Modules): void {
  const { marker, provider } = settings;
  const catalogue = provider?.vendor ? ai.getModels(provider.vendor) : [];
  const models = new Map<string, PiModel>();
  const isGuess = (model: PiModel) => model.provider === marker && !catalogue.some(({ id }) => id === model.id);

  // Always under a name of Hitch's: under the vendor's, a stored login would go before the key, and to this server.
  function offer(id: string, reasoning: boolean): void {
    if (!provider) return;
    if (provider.baseUrl === undefined) {
      for (const model of catalogue) if (model.api === (provider.api ?? model.api)) models.set(model.id, model);
    } else {
      const guess = { id, name: id, reasoning, input: ['text', 'image'], contextWindow: 128_000, maxTokens: 16_384 };
      const cost = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
      const { api, baseUrl } = provider;
      models.set(id, { ...(catalogue.find((model) => model.id === id) ?? guess), api, baseUrl, cost });
    }
    pi.registerProvider(marker, { name: provider.name, apiKey: provider.apiKey, models: [...models.values()] });
  }

  function describe(model: PiModel, { modelRegistry }: Context): Report['model'] & object {
    const { source, label } = modelRegistry.getProviderAuthStatus(model.provider);
    const guessed = isGuess(model);
    return {
      provider: model.provider ?? '',
      id: model.id,
      name: model.name,
      providerName: modelRegistry.getProviderDisplayName(model.provider),
      efforts: ai.getSupportedThinkingLevels(guessed ? { ...model, reasoning: true } : model),
      contextSize: guessed ? undefined : model.contextWindow,
      seesImages: model.input.includes('image'),
      credential: modelRegistry.isUsingOAuth(model) ? 'account' : source === 'environment' ? 'environment' : 'key',
      variable: source === 'environment' ? label : ai.findEnvKeys(model.provider)?.[0],
    };
  }

  if (provider) offer(provider.model, false);
  for (const [name, server] of Object.entries(settings.servers)) pi.registerMcpServer(name, server);

  // Pi's own options for these would put the text on the command line, and displace the user's APPEND_SYSTEM.md.
  pi.on('before_agent_start', ({ systemPromptOptions: options }) => {
    const { replace = options.customPrompt, append } = settings.prompts ?? {};
    options.customPrompt = replace;
    options.appendSystemPrompt = [options.appendSystemPrompt, append].filter(Boolean).join('\n\n');
  });

  pi.registerCommand(marker, {
    handler(args, ctx) {
      const order = JSON.parse(args) as Order;
      settings.prompts = order.prompts ?? settings.prompts;
      if (order.offer) offer(order.offer.id, order.offer.reasoning);
      if (order.context) {
        const content = order.context.map((text) => ({ type: 'text', text }));
        pi.sendMessage({ customType: marker, content, display: false }, { triggerTurn: false });
      }
      const { sessionManager: session, model } = ctx;
      const report: Report = {
        id: order.id,
        session: { id: session.getSessionId(), file: session.getSessionFile(), at: session.getLeafId() },
        busy: !ctx.isIdle(),
        model: model && describe(model, ctx),
        models: order.listModels ? ctx.modelRegistry.getAvailable().map((each) => describe(each, ctx)) : [],
      };
      ctx.ui.setStatus(marker, JSON.stringify(report));
    },
  });
}
