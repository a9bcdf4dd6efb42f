// One session's access to Hitch's MCP server.
import type { Action } from '../core/events';
import type { ResolvedProfile } from '../core/profile';
import { plainName } from '../tools/given';
import { outputTool, type Output } from '../tools/output';
import type { Seat } from '../tools/server';
import type { Tool } from '../tools/tool';
import type { SessionHost } from './host';
import type { Teamwork } from './team/teamwork';

interface Grant {
  seat: Seat;
  /** The server's name in the profile. */
  name: string;
  tools: Tool[];
  neededFor: string | undefined;
}

/** Harnesses join a server's name and a tool's with "_", so a server "hitch_db" could pass for ours. */
function freeName({ mcp = {} }: ResolvedProfile): string {
  const taken = new Set(Object.keys(mcp).map((name) => name.toLowerCase().split(/[_-]/).find(Boolean)));
  let name = 'hitch';
  for (let number = 2; taken.has(name); number++) name = `hitch${number}`;
  return name;
}

export class ToolAccess {
  /** Set while an API caller holds the session: its own tools, if any. */
  callers: Tool[] | undefined;
  /** What the running turn must hand in. */
  output: Output | undefined;
  /** Absent in a read-only session. */
  team: Teamwork | undefined;
  private readonly outputTool = outputTool(() => this.output);
  private granted: Grant | undefined;

  constructor(
    private readonly host: SessionHost,
    private readonly folders: readonly string[],
  ) {}

  /** The profile with Hitch's server among its own. A harness is started again whenever the result differs. */
  async grant(profile: ResolvedProfile): Promise<ResolvedProfile> {
    const wanted = { name: freeName(profile), tools: this.toolsFor(profile), neededFor: this.neededFor(profile) };
    if (!this.covers(wanted)) this.revoke();
    if (wanted.tools.length === 0) return profile;
    this.granted ??= { ...wanted, seat: await this.host.toolServer.admit(wanted.tools, this.folders) };
    const { name, seat, neededFor } = this.granted;
    return {
      ...profile,
      mcp: { ...profile.mcp, [name]: { url: seat.url, headers: seat.headers, hitch: { neededFor } } },
    };
  }

  /** Whether this is a call of a tool that Hitch serves to the session, which needs no approval. */
  owns(action: Action): boolean {
    if (action.kind !== 'other' || !action.mcp || action.mcp.server !== this.granted?.name) return false;
    const called = plainName(action.mcp.tool);
    return this.granted.tools.some(({ name }) => plainName(name) === called);
  }

  /** The session's process has been ended, for now or for good. */
  revoke(): void {
    this.granted?.seat.revoke();
    this.granted = undefined;
  }

  private toolsFor(profile: ResolvedProfile): Tool[] {
    const { callers = [] } = this;
    // The caller's go first, so that a new editor tool breaks no caller.
    const isFree = (tool: Tool) => !callers.some(({ name }) => plainName(name) === plainName(tool.name));
    const editor = profile.tools?.editor === false ? [] : this.host.editorTools;
    const team = (profile.tools?.agents && this.team?.tools) || [];
    const tools = [...callers, ...[...editor, ...team].filter(isFree)];
    // Offered ahead of need and then kept, since other tools take another process.
    const likely = (this.callers && tools.length > 0) || this.granted?.tools.includes(this.outputTool);
    return this.output || likely ? [...tools, this.outputTool] : tools;
  }

  /** What was asked for in so many words, and so may not be left out. */
  private neededFor(profile: ResolvedProfile): string | undefined {
    if (this.callers?.length) return 'tools';
    if (profile.tools?.editor) return 'tools.editor';
    if (profile.tools?.agents && this.team) return 'tools.agents';
    return this.output && 'outputSchema';
  }

  private covers({ name, tools, neededFor }: Omit<Grant, 'seat'>): boolean {
    const { granted } = this;
    if (granted?.name !== name || granted.tools.length !== tools.length) return false;
    // An agent that never came may have been started without the server, while that was optional.
    if (neededFor && !granted.neededFor && !granted.seat.used) return false;
    return tools.every((tool, index) => tool === granted.tools[index]);
  }
}
