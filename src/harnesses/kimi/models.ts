// Models, efforts and who pays. A provider's model is the one that the variables describe, or one added beside it.
import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cannotHonour } from '../../core/profile';
import type { Env } from '../../runtime/environment';
import { withLock } from '../../runtime/lock';
import type { OpenSession, Quirks } from '../acp/agent';
import { ensureFile } from '../generated';
import type { Launch, Login } from '../harness';
import { keyPays, PROVIDER_PAYS } from '../payer';
import { ENV_MODEL, ENV_PROVIDER, NAME } from './launch';
import type { Thread } from './thread';
import { optionsSchema } from './wire';

/** The models that `kimi login` adds. */
const SUBSCRIPTION = /^kimi-code\//;

/** Kimi's own defaults for the model of its variables. */
const CONTEXT_SIZE = 262_144;
const CAPABILITIES = 'image_in,thinking';

/** A provider does not say which of these its model takes. */
const EFFORTS = ['off', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max'];

type ModelQuirks = Pick<Quirks, 'opened' | 'models' | 'setModel' | 'setEffort' | 'notices'> & { login(): Login };

/** Named after its content, and with neither an address nor a key, so profiles do not get in each other's way. */
async function addModel(home: string, model: string, env: Env): Promise<string> {
  const capabilities = (env.KIMI_MODEL_CAPABILITIES ?? CAPABILITIES).split(',').map((each) => each.trim());
  const fields = Object.entries({
    provider: ENV_PROVIDER,
    model,
    max_context_size: Number(env.KIMI_MODEL_MAX_CONTEXT_SIZE) || CONTEXT_SIZE,
    capabilities,
  });
  const body = fields.map(([name, value]) => `${name} = ${JSON.stringify(value)}\n`).join('');
  const alias = `hitch-${createHash('sha256').update(body).digest('hex').slice(0, 16)}`;
  const file = join(home, 'config.toml');
  await withLock(file, async () => {
    const config = await readFile(file, 'utf8').catch(() => '');
    if (!config.includes(alias)) await ensureFile(file, `${config}\n[models.${alias}]\n${body}`);
  });
  return alias;
}

export function providerModels({ profile }: Launch, env: Env, home: string, thread: () => Thread): ModelQuirks {
  const first = profile.model ?? '';
  const known = new Set([first]);

  async function aliasOf(id: string): Promise<string> {
    if (id === first) return ENV_MODEL;
    if (profile.home !== 'user') return addModel(home, id, env);
    throw cannotHonour(profile, 'model', `"${id}" would have to be added to your own config; name it in the profile`);
  }

  return {
    models: () => [...known].map((id) => ({ id, label: id, efforts: EFFORTS })),
    async setModel(id) {
      const alias = await aliasOf(id);
      if (alias !== thread().model?.alias) await thread().reopen({ ...thread().model, alias });
      known.add(id);
    },
    async setEffort(effort) {
      if (!EFFORTS.includes(effort)) {
        throw cannotHonour(profile, 'effort', `"${effort}" is not one of ${EFFORTS.join(', ')}`);
      }
      if (effort !== thread().model?.effort) await thread().reopen({ alias: ENV_MODEL, ...thread().model, effort });
    },
    login: () => PROVIDER_PAYS,
  };
}

function modelOption({ answers }: OpenSession) {
  const option = optionsSchema.safeParse(answers.session).data?.configOptions.find(({ id }) => id === 'model');
  return { current: option?.currentValue, ids: option?.options?.map(({ value }) => value) ?? [] };
}

/** The models of Kimi's own config. */
export function ownModels({ profile }: Launch, env: Env): ModelQuirks {
  const named = env.KIMI_MODEL_NAME?.trim();
  const notices: Quirks['notices'] = [];
  let current: string | undefined;
  return {
    notices,
    async opened(session) {
      const option = modelOption(session);
      const { ids } = option;
      current = option.current;
      // A resumed session may name the model of another profile's provider.
      if (ids[0] && !ids.includes(current ?? '')) await session.setOption('model', (current = ids[0]));
      const isByKey = profile.model ? profile.model === named : current === ENV_MODEL;
      if (isByKey) notices.push({ level: 'info', text: keyPays(NAME, 'KIMI_MODEL_API_KEY') });
    },
    models: (models) => models.map((model) => (named && model.id === ENV_MODEL ? { ...model, id: named } : model)),
    async setModel(id, standard) {
      const alias = id === named ? ENV_MODEL : id;
      await standard(alias);
      current = alias;
    },
    // Signed out, Kimi opens no session.
    login(): Login {
      if (SUBSCRIPTION.test(current ?? '')) return { state: 'signed-in', payer: 'subscription' };
      return { state: 'signed-in', payer: 'key', detail: current === ENV_MODEL ? 'KIMI_MODEL_API_KEY' : current };
    },
  };
}
