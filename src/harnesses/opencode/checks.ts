// What opencode has made of Hitch's setup. It goes on in silence if a plugin or a server does not load.
import { FailureError } from '../../core/failure';
import type { Launch } from '../harness';
import { serverWarning } from '../mcp';
import type { Server } from './server';
import { agentsSchema, serversSchema } from './wire';

/** Another plugin may have undone the rules of Hitch's. @throws FailureError */
export async function requireApprovals(server: Server): Promise<void> {
  const unasking = agentsSchema.parse(await server.get('/agent')).find(({ permission }) =>
    ['edit', 'bash'].some((tool) => {
      const rules = permission.filter((rule) => rule.permission === tool || rule.permission === '*');
      const inForce = rules.slice(rules.findLastIndex(({ pattern }) => pattern === '*'));
      return inForce.some(({ action }) => action === 'allow');
    }),
  );
  if (!unasking) return;
  throw new FailureError({
    kind: 'bad-profile',
    message:
      `opencode's agent "${unasking.name}" would edit or run commands without asking, so Hitch's modes would not hold. ` +
      'Turn off the opencode plugin that allows this, or use a profile without "home": "user" and "projectConfig".',
    fixes: [{ action: 'edit-profiles' }, { action: 'show-log' }],
  });
}

/** The names of all its MCP servers, and words for the user about each of the profile's that did not start. */
export async function checkServers(server: Server, { profile: { mcp = {} } }: Launch) {
  const servers = serversSchema.parse(await server.get('/mcp'));
  const warnings = Object.entries(servers)
    .filter(([name, { status }]) => name in mcp && status !== 'connected')
    .map(([name, { status, error = status }]) => serverWarning(name, error));
  return { servers: Object.keys(servers), warnings };
}
