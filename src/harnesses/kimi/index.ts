import { connect as connectAgent } from '../acp/connect';
import type { Connection, Harness, Launch } from '../harness';
import { explainOldNode } from '../old-node';
import { ID, loginEnv, NAME } from './launch';
import { projectServers } from './project';
import { prepare } from './quirks';

const MIN_NODE = '22.19.0';
const UNUSED_KEYS = ['KIMI_API_KEY', 'MOONSHOT_API_KEY'];

async function connect(launch: Launch): Promise<Connection> {
  const { profile } = launch;
  const project = profile.projectConfig ? await projectServers(launch) : undefined;
  try {
    return await connectAgent(
      {
        name: NAME,
        canSignIn: true,
        unusedKeys: UNUSED_KEYS,
        prepare: (each) => prepare(each, project?.problems ?? []),
      },
      { ...launch, profile: { ...profile, mcp: { ...project?.mcp, ...profile.mcp } } },
    );
  } catch (error) {
    throw explainOldNode(error, kimi, MIN_NODE);
  }
}

export const kimi: Harness = {
  id: ID,
  name: NAME,
  // The version that the tests run. Hitch reads its session logs, which older ones write differently.
  program: {
    name: 'kimi',
    minVersion: '2.1.0',
    installUrl: 'https://moonshotai.github.io/kimi-code/en/guides/getting-started',
    install: {
      posix: 'curl -fsSL https://code.kimi.com/kimi-code/install.sh | bash',
      windows: 'irm https://code.kimi.com/kimi-code/install.ps1 | iex',
    },
  },
  capabilities: {
    slashCommands: true,
    // The reason gets through for an edit, but not for a command or a plan.
    rejectReasons: 'edits',
    apis: ['openai-chat', 'openai-responses', 'anthropic-messages'],
  },
  signIn: (installation) => ({ command: [...installation.command, 'login'], env: loginEnv(installation) }),
  connect,
};
