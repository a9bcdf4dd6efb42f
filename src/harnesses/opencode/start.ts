// From a new server to a connection that can take a prompt.
import { messageOf } from '../../core/failure';
import type { Connection, Launch } from '../harness';
import { whileStarting } from '../starting';
import { checkServers, requireApprovals } from './checks';
import { Commands } from './commands';
import { OpencodeConnection } from './connection';
import { DAMAGED, databaseId, setAside } from './database';
import { prepareHome, type Files } from './home';
import { Models } from './models';
import { Server } from './server';
import { openSession } from './sessions';
import { providersSchema } from './wire';

/** Two that start at once in a new or outdated home both create its tables, and the slower one exits. */
const DATABASE_CLASH = /Failed query|^params:|database is locked/m;
const START_ATTEMPTS = 3;

async function open(launch: Launch, server: Server, files: Files): Promise<Connection> {
  let connection: OpencodeConnection | undefined = undefined;
  await server.subscribe((event) => connection?.receive(event));
  const { providers } = providersSchema.parse(await server.get('/config/providers'));
  const models = new Models(launch, providers);
  await requireApprovals(server);
  const [mcp, commands] = await Promise.all([checkServers(server, launch), Commands.of(server)]);
  const session = await openSession(server, launch);
  connection = new OpencodeConnection(launch, { server, files, providers, models, commands, session, ...mcp });
  return connection;
}

export async function connect(launch: Launch): Promise<Connection> {
  const files = await prepareHome(launch);
  for (let attempt = 1; ; attempt++) {
    const database = await databaseId(launch.home);
    const server = new Server(launch, files);
    try {
      return await whileStarting(server.child, launch.signal, open(launch, server, files));
    } catch (error) {
      if (attempt === START_ATTEMPTS || launch.signal.aborted) throw error;
      const said = [messageOf(error), ...server.child.stderrTail()].join('\n');
      // The user's own database is not Hitch's to move.
      if (DAMAGED.test(said) && launch.profile.home !== 'user' && !launch.ephemeral) await setAside(launch, database);
      else if (!DATABASE_CLASH.test(messageOf(error))) throw error;
      else launch.log.info('opencode met another that was setting up their database, and is started again');
    }
  }
}
