// A stored session, while Kimi has it closed. Kimi takes a system prompt and a choice of tools only from its home,
// which profiles share, but it keeps them with each session and takes them from there when it resumes one.
import { appendFile, readFile, rm, truncate } from 'node:fs/promises';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { ensureFile } from '../generated';
import { parseJson } from '../json';
import { logFile, MAIN } from './logs';
import { activitySchema, setupSchema } from './wire';

const WEB_TOOLS = ['FetchURL', 'WebSearch'];

export interface Wishes {
  /** In place of Kimi's own. */
  systemPrompt?: string;
  /** Follows the system prompt. */
  addition?: string;
  onlyMcp: boolean;
  noWeb: boolean;
  /** For a model of a profile's provider, for which the protocol offers no efforts. */
  model?: { alias: string; effort?: string };
}

interface Setup {
  modelAlias?: string;
  thinkingEffort?: string;
  systemPrompt?: string;
  activeToolNames?: string[];
}

/** The whole lines. A process that was killed may have left half of one, and Kimi reads no further than that. */
async function linesOf(file: string): Promise<string[]> {
  return (await readFile(file, 'utf8')).split('\n').slice(0, -1);
}

async function rewrite(file: string, kept: string[], added: object[]): Promise<void> {
  await truncate(
    file,
    kept.reduce((size, line) => size + Buffer.byteLength(line) + 1, 0),
  );
  const time = Date.now();
  await appendFile(file, added.map((record) => `${JSON.stringify({ ...record, agentId: MAIN, time })}\n`).join(''));
}

/** As Kimi first set the agent up, and as it stands. Undefined for a log of another format. */
function setupOf(lines: string[]): { own: Setup; now: Setup } | undefined {
  let known = false;
  let own: Setup | undefined;
  let now: Setup = {};
  for (const line of lines) {
    const record = setupSchema.safeParse(parseJson(line)).data;
    if (record?.type === 'metadata') known = record.protocol_version.startsWith('1.');
    else if (record?.type === 'profile.bind') now = own = record;
    else if (record?.type === 'config.update') now = { ...now, ...record };
    else if (record) now = { ...now, activeToolNames: 'names' in record ? record.names : undefined };
  }
  return known && own ? { own, now } : undefined;
}

/** Also takes back what an earlier profile wished. @returns false if the session is in a format that Hitch does not know */
export async function tailor(folder: string, wishes: Wishes): Promise<boolean> {
  const file = logFile(folder, MAIN);
  const lines = await linesOf(file).catch(() => []);
  const setup = setupOf(lines);
  if (!setup) return false;
  const { own, now } = setup;
  const { model } = wishes;

  const records = [];
  const systemPrompt = [wishes.systemPrompt ?? own.systemPrompt, wishes.addition].filter(Boolean).join('\n\n');
  if (systemPrompt !== now.systemPrompt) records.push({ type: 'config.update', systemPrompt });
  const thinkingEffort = model?.effort ?? own.thinkingEffort;
  if (model && (model.alias !== now.modelAlias || thinkingEffort !== now.thinkingEffort)) {
    records.push({ type: 'config.update', modelAlias: model.alias, thinkingEffort });
  }
  const names = wishes.onlyMcp ? ['mcp__*'] : own.activeToolNames;
  if (!isDeepStrictEqual(names, now.activeToolNames)) {
    records.push(names ? { type: 'tools.set_active_tools', names } : { type: 'tools.reset_active_tools' });
  }
  if (records.length > 0) await rewrite(file, lines, records);

  // Unlike the agent's own list of tools, this binds its sub-agents too.
  const policy = join(folder, 'tool-policy', 'state.json');
  if (wishes.noWeb) await ensureFile(policy, JSON.stringify({ disabledTools: WEB_TOOLS }));
  else await rm(policy, { force: true });
  return true;
}

/** How many lines there are up to the end of the turn that this prompt began. */
function linesThrough(lines: string[], promptId: string): number | undefined {
  let found = false;
  for (const [index, line] of lines.entries()) {
    const record = activitySchema.safeParse(parseJson(line)).data;
    if (record?.type !== 'turn.prompt') continue;
    if (found) return index;
    found = record.promptId === promptId;
  }
  return found ? lines.length : undefined;
}

export async function hasTurn(folder: string, promptId: string): Promise<boolean> {
  return linesThrough(await linesOf(logFile(folder, MAIN)).catch(() => []), promptId) !== undefined;
}

/** Cuts a copy back to the end of a turn. Kimi can do that too, but does not offer it over the protocol. */
export async function cutAfter(folder: string, promptId: string): Promise<void> {
  const file = logFile(folder, MAIN);
  const lines = await linesOf(file);
  await rewrite(file, lines.slice(0, linesThrough(lines, promptId)), [{ type: 'forked' }]);
  // The model would hear of background work that turns after the cut began.
  for (const name of ['tasks', 'cron']) await rm(join(folder, 'agents', MAIN, name), { recursive: true, force: true });
}
