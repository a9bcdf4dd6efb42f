// MCP servers and their tools, in the same words for every harness.
const REASON_LENGTH = 200;

export const mcpTitle = (server: string, tool: string): string => `${server}: ${tool}`;

/** The parts of a name of the form `mcp__server__tool`. */
export function mcpOfName(name: string): { server: string; tool: string } | undefined {
  const [, server, tool] = /^mcp__(.+?)__(.+)$/.exec(name) ?? [];
  return server && tool ? { server, tool } : undefined;
}

/** Any tool that is not an MCP server's keeps its name. */
export function titleOfTool(name: string): string {
  const mcp = mcpOfName(name);
  return mcp ? mcpTitle(mcp.server, mcp.tool) : name;
}

/** Some CLIs give a chain of causes, with repeats and with the names of their own types. */
export function serverWarning(server: string, reason: string): string {
  const causes = new Set(reason.replace(/ ?\[\w+::[^\]]*\]/g, '').split(': '));
  const said = [...causes].join(': ');
  return `The MCP server "${server}" did not start: ${said.length > REASON_LENGTH ? `${said.slice(0, REASON_LENGTH)}…` : said}`;
}
