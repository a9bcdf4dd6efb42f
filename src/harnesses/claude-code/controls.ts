// The control requests that set a running Claude Code up.
import type { SlashCommand } from '../../core/attachments';
import { FailureError, messageOf } from '../../core/failure';
import { cannotHonour, type ResolvedProfile } from '../../core/profile';
import { within } from '../../runtime/time';
import type { Model } from '../harness';
import { serverWarning } from '../mcp';
import type { Withheld } from '../withheld';
import type { Channel } from './channel';
import { offered, withheld } from './commands';
import { NAME } from './launch';
import type { Setup } from './setup';
import { contextSchema, initializeSchema, serversSchema, settingsSchema, type Account } from './wire';

const SET_MODEL_MS = 30_000;
const CONTEXT_MS = 5000;

export interface Greeting {
  models: Model[];
  account: Account;
  /** Its slash commands, with their other names. */
  commands: string[];
  menu: SlashCommand[];
  withheld: Withheld;
  /** Words for the user about each MCP server that did not start. */
  warnings: string[];
}

/** @throws FailureError */
export async function initialize(channel: Channel, profile: ResolvedProfile, setup: Setup): Promise<Greeting> {
  const { prompts, servers } = setup;
  const reply = initializeSchema.parse(await channel.request('initialize', prompts));
  const models = reply.models.map((each) => ({
    id: each.value,
    label: each.displayName,
    detail: each.description ?? undefined,
    efforts: each.supportedEffortLevels,
  }));
  if (profile.effort) await setEffort(channel, profile, models, profile.effort);
  const added = Object.keys(servers).length > 0 ? await channel.request('mcp_set_servers', { servers }) : {};
  const warnings = Object.entries(serversSchema.parse(added).errors).map(([name, error]) => serverWarning(name, error));
  const commands = reply.commands.flatMap(({ name, aliases }) => [name, name.replace(/^.*:/, ''), ...aliases]);
  return {
    models,
    account: reply.account,
    commands,
    menu: offered(reply.commands),
    withheld: withheld(reply.commands),
    warnings,
  };
}

export async function setModel(channel: Channel, model: string): Promise<void> {
  // The CLI tries a name that it does not know on the provider, which may be slow to answer.
  const changed = channel.request('set_model', { model }).then(() => true);
  try {
    if (!(await within(SET_MODEL_MS, changed))) throw new Error('it did not answer');
  } catch (error) {
    if (error instanceof FailureError) throw error;
    const message = `${NAME} could not change to the model "${model}": ${messageOf(error)}`;
    throw new FailureError({ kind: 'provider', message });
  }
}

/** The CLI accepts any effort, and uses the nearest that the model takes, or none. @throws FailureError */
export async function setEffort(channel: Channel, profile: ResolvedProfile, models: Model[], effort: string) {
  const known = [...new Set(models.flatMap(({ efforts = [] }) => efforts))];
  if (known.length > 0 && !known.includes(effort)) {
    throw cannotHonour(profile, 'effort', `it takes only ${known.join(', ')}, and not "${effort}"`);
  }
  const applied = async () => settingsSchema.parse(await channel.request('get_settings')).applied;
  const apply = (effortLevel: string | null) => channel.request('apply_flag_settings', { settings: { effortLevel } });
  const before = await applied();
  await apply(effort);
  if ((await applied()).effort === effort) return;
  await apply(before.effort ?? null);
  throw cannotHonour(profile, 'effort', `it does not use "${effort}" with the model ${before.model}`);
}

export async function contextSize(channel: Channel): Promise<number | undefined> {
  // The full report would have the provider count tokens.
  const report = channel.request('get_context_usage', { detail: 'summary' }).catch(() => undefined);
  return contextSchema.safeParse(await within(CONTEXT_MS, report)).data?.maxTokens;
}
