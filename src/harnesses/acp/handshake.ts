// The handshake, up to a session that is new, resumed or forked.
import { PROTOCOL_VERSION, RequestError, type ClientContext, type McpServer } from '@agentclientprotocol/sdk';
import { badProfile, cannotHonour, type ResolvedProfile } from '../../core/profile';
import type { Launch } from '../harness';
import type { Opening, Quirks } from './agent';
import { AUTH_REQUIRED, wordsOf } from './failures';
import { initializeSchema, newSessionSchema, type Capabilities } from './wire';

export interface Opened extends Opening {
  capabilities: Capabilities;
}

// Writes come through Hitch because some agents ask about no edit. Reads need not: agents disagree on how a missing
// file is to be answered.
const clientCapabilities = (quirks: Quirks) => ({
  fs: { readTextFile: 'read' in quirks, writeTextFile: true },
  terminal: false,
  ...('elicit' in quirks && { elicitation: { form: {} } }),
});

const pairs = (record: Record<string, string>) => Object.entries(record).map(([name, value]) => ({ name, value }));

function mcpServers({ profile, log }: Launch, { mcpCapabilities }: Capabilities): McpServer[] {
  return Object.entries(profile.mcp ?? {}).flatMap(([name, server]): McpServer | [] => {
    if ('command' in server) {
      const [command = '', ...args] = server.command;
      return { name, command, args, env: pairs(server.env) };
    }
    if (mcpCapabilities?.http) return { type: 'http', name, url: server.url, headers: pairs(server.headers) };
    const field = server.hitch ? server.hitch.neededFor : `mcp.${name}`;
    if (field) throw cannotHonour(profile, field, 'this agent takes no MCP server by its URL');
    log.info("The agent goes without Hitch's tools, because it takes no MCP server by its URL.");
    return [];
  });
}

function capabilitiesOf(answer: unknown, profile: ResolvedProfile): Capabilities {
  const { protocolVersion, agentCapabilities = {} } = initializeSchema.parse(answer);
  if (protocolVersion === PROTOCOL_VERSION) return agentCapabilities;
  const versions = `version ${protocolVersion} of the Agent Client Protocol, and Hitch version ${PROTOCOL_VERSION}`;
  throw badProfile(profile.name, `its "command" speaks ${versions}`);
}

export async function handshake(rpc: ClientContext, launch: Launch, quirks: Quirks): Promise<Opened> {
  const { profile, resume: thread, forkAt, log } = launch;
  const initialize = await rpc.request('initialize', {
    protocolVersion: PROTOCOL_VERSION,
    clientCapabilities: clientCapabilities(quirks),
  });
  const capabilities = capabilitiesOf(initialize, profile);
  const { loadSession, sessionCapabilities: offers } = capabilities;
  if (launch.ephemeral && !quirks.forget && !offers?.delete) {
    throw cannotHonour(profile, 'ephemeral', 'this agent offers no way to delete a conversation');
  }
  const [cwd, ...others] = launch.folders;
  const params = {
    cwd,
    mcpServers: mcpServers(launch, capabilities),
    ...(offers?.additionalDirectories && others.length > 0 && { additionalDirectories: others }),
    ...quirks.sessionParams,
  };

  const ways = [...(offers?.resume ? ['session/resume'] : []), ...(loadSession ? ['session/load'] : [])];
  async function resume(id: string, needsLogin = true): Promise<Opening | undefined> {
    for (const method of ways) {
      try {
        const session: unknown = await rpc.request(method, { sessionId: id, ...params });
        return { id, resumed: true, answers: { initialize, session } };
      } catch (error) {
        if (!(error instanceof RequestError) || (needsLogin && error.code === AUTH_REQUIRED)) throw error;
        log.info(`The agent could not go on by ${method}: ${wordsOf(error)}`);
      }
    }
    return undefined;
  }
  async function open(id?: string): Promise<Opening> {
    // Some agents want a login to load a session that they do not want for a new one.
    const resumed = id ? await resume(id, false) : undefined;
    if (resumed) return resumed;
    const session = await rpc.request('session/new', params);
    return { id: newSessionSchema.parse(session).sessionId, resumed: false, answers: { initialize, session } };
  }
  if (quirks.open) return { ...(await quirks.open(open, rpc, resume)), capabilities };
  // The protocol cannot cut a history, and the whole of it holds turns that the user has taken back.
  return { ...(await open(forkAt === undefined ? thread : undefined)), capabilities };
}
