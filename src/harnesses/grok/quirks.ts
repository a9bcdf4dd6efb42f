// What Grok needs beyond the protocol, for one process.
import { join } from 'node:path';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { FailureError, messageOf } from '../../core/failure';
import { realPath } from '../../runtime/paths';
import { within } from '../../runtime/time';
import type { OpenSession, OpenTurn, Quirks, Setup } from '../acp/agent';
import { hasProvider } from '../credentials';
import { ensureFile, generatedFolder } from '../generated';
import type { Launch } from '../harness';
import { serverWarning } from '../mcp';
import { keyPays, signInPays } from '../payer';
import { outsideMentions } from '../reading';
import { CHANGES_SETUP, SWITCHES_APPROVALS, withhold } from '../withheld';
import { entryFor, keyVariable, loginOf, modelsOf, planOf } from './account';
import { Activity } from './activity';
import { approvePlan, askQuestions } from './asking';
import { agentDefinition, unreadInstructions } from './definition';
import { errorFailure } from './failures';
import { forget } from './forget';
import { CLIENT_HOOKS, Gate } from './gate';
import { commandLine, homeOf, NAME } from './launch';
import { contextSize, openThread, takeStock } from './points';
import { requireApi, requireNoUserKey } from './provider';
import { renew } from './renew';
import { Steering } from './steering';
import { viewOf, type Place } from './tools';
import { hookSchema, noticeSchema, queueSchema, serverFailureSchema } from './wire';

/** How long the end of a short turn waits for the plan's limit. */
const PLAN_MS = 500;

const RUNS_CODE =
  'it would have code run unasked for every profile. Set "projectConfig" or "home" in the profile instead';

/** Grok does not list the other names of its commands. */
const WITHHELD = new Map([
  ...withhold(['always-approve', 'yolo'], SWITCHES_APPROVALS),
  ...withhold(['hooks-trust', 'hooks-add', 'plugins', 'plugin'], RUNS_CODE),
  ...withhold(['hooks-untrust', 'hooks-remove'], CHANGES_SETUP),
  ['context', "only Grok's own screen shows its answer. See the meter, or /session-info"],
]);

/** Grok attaches any file that follows an `@`, unasked. Hitch's context quotes what models and files have said. */
function defused(block: ContentBlock, launch: Launch): ContentBlock {
  if (block.type !== 'text') return block;
  const places = new Set(outsideMentions(block.text, launch));
  return { ...block, text: block.text.replace(/@/g, (sign, at: number) => (places.has(at) ? '\uFF20' : sign)) };
}

function quirksFor(launch: Launch, place: Place, systemPrompt: string): Quirks {
  const { profile, log } = launch;
  const notices: Quirks['notices'] = [];
  const failedServers = new Set<string>();
  let session: OpenSession | undefined;
  const beforeEnd = async (turn: OpenTurn) => {
    if (!session || turn.over) return;
    await takeStock(session, turn).catch((error: unknown) => log.info(`Grok named no point: ${messageOf(error)}`));
  };
  const tellPlan = async (turn: OpenTurn) => {
    if (!session || loginOf(session, profile, place.env).payer !== 'subscription') return;
    const plan = await planOf(session).catch((error: unknown) => log.info(`Grok named no limit: ${messageOf(error)}`));
    if (plan) turn.emit({ type: 'limits', plan });
  };
  const safe = (blocks: ContentBlock[]) =>
    blocks.map((block, index) => (index < blocks.length - 1 ? defused(block, launch) : block));
  const steering = new Steering();
  const gate = new Gate(place, profile.home !== 'user');
  const activity = new Activity(
    profile,
    (turn, end) =>
      void steering
        .settle()
        .then(() => beforeEnd(turn))
        .then(() => activity.isIdle && turn.end(end)),
  );

  return {
    images: true,
    plainMode: 'default',
    endsOwnTurns: true,
    compacts: true,
    withheld: WITHHELD,
    notices,
    forget: () => forget(homeOf(launch).folder, [...(session ? [session.id] : []), ...activity.spawned]),
    open: (standard, rpc) => openThread(launch, standard, rpc),
    async opened(opened) {
      session = opened;
      await renew(opened, launch, systemPrompt);
      const key = keyVariable(place.env);
      const { payer } = loginOf(opened, profile, place.env);
      if (!key || !payer || hasProvider(profile)) return;
      notices.push({ level: 'info', text: (payer === 'key' ? keyPays : signInPays)(NAME, key) });
    },
    login: (opened) => loginOf(opened, profile, place.env),
    contextSize,
    models: (standard, opened) => modelsOf(standard, opened, profile),
    setModel: async (id, standard, opened) => standard(entryFor(id, opened, profile)),
    failure: (error, standard) => errorFailure(error, standard, profile),

    async prompt(blocks, send, turn) {
      const planTold = tellPlan(turn);
      try {
        const result = await send(safe(blocks));
        await steering.settle();
        let later = await activity.idle();
        while (!steering.isSettled) later = (await steering.settle().then(() => activity.idle())) ?? later;
        if (later?.status === 'failed') throw new FailureError(later.error);
        return result;
      } finally {
        await steering.settle();
        await activity.idle();
        await within(PLAN_MS, planTold);
        await beforeEnd(turn);
      }
    },
    steer: async (blocks) => session !== undefined && steering.send(session, safe(blocks)),
    interrupted: (opened, turn) => activity.stop(opened, turn),
    updates(notification, turns) {
      const { update } = notification;
      if (update.sessionUpdate === 'tool_call') gate.announced(update.toolCallId);
      return activity.updates(notification, turns);
    },
    notification(method, params, turns) {
      const notice = method === '_x.ai/session_notification' && noticeSchema.safeParse(params).data;
      if (notice) activity.notice(notice.sessionId, notice.update, turns);
      const queue = method === '_x.ai/queue/changed' && queueSchema.safeParse(params).data;
      if (queue && queue.sessionId === turns.sessionId()) {
        const { runningPromptId: id } = queue;
        if (steering.nowRunning(id) && id) activity.beginLateTurn(id);
      }
      const server = method === '_x.ai/mcp/server_status' && serverFailureSchema.safeParse(params).data;
      if (!server || failedServers.has(server.name)) return;
      failedServers.add(server.name);
      const warning = { level: 'warning', text: serverWarning(server.name, server.detail ?? server.reason) } as const;
      const turn = turns.running();
      if (turn) turn.emit({ type: 'notice', ...warning });
      else notices.push(warning);
    },

    tool: (call, standard) => viewOf(call, standard, place),
    permission: (request, _standard, turn) => gate.permission(request, turn),
    request(method, params, turns, withdrawn) {
      if (method === '_x.ai/hooks/run') return gate.hook(hookSchema.parse(params), turns.wake());
      if (method === '_x.ai/ask_user_question') return askQuestions(params, turns.wake(), withdrawn);
      return method === '_x.ai/exit_plan_mode' ? approvePlan(params, turns.wake(), withdrawn) : undefined;
    },
  };
}

/** @throws FailureError for a profile that Grok cannot honour. */
export async function prepare(launch: Launch): Promise<Setup> {
  const { profile, folders } = launch;
  requireApi(profile);
  const { args, env } = commandLine(launch, launch.ephemeral);
  const { folder, config } = homeOf(launch);
  const unread = await unreadInstructions(launch);
  if (config) {
    await ensureFile(join(folder, 'config.toml'), config);
    // Rules reach sub-agents too, but only a config can name their folder.
    env.HITCH_GROK_RULES = await generatedFolder(launch.home, unread ? { 'project.md': unread } : {});
  } else await requireNoUserKey(profile, join(folder, 'config.toml'));
  const agentProfile = await agentDefinition(launch, config ? undefined : unread);
  const { promptMode, promptBody } = agentProfile;

  const kept = ['sessions', 'skills', 'bundled', 'docs'].map((name) => join(folder, name));
  const readable = [...folders, ...(profile.skills ?? []), ...kept].map(realPath);
  const place = { cwd: folders[0], env, sessions: join(folder, 'sessions'), readable };
  return {
    args,
    env,
    sessionParams: { _meta: { agentProfile, 'x.ai/hooks': CLIENT_HOOKS } },
    ...quirksFor(launch, place, promptBody ? promptMode + promptBody : ''),
  };
}
