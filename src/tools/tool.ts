// What Hitch's MCP server offers to an agent.

export interface Caller {
  /** The session's folders, as real paths. A relative path is relative to the first. */
  folders: readonly string[];
  /** The agent no longer waits. */
  signal: AbortSignal;
}

export interface Tool {
  name: string;
  description: string;
  /** A JSON schema of an object. `run` gets only input that matches it. */
  inputSchema: object;
  /** Text goes to the agent as it is, and any other value as JSON. An error's message goes to it as a failure. */
  run(input: Record<string, unknown>, caller: Caller): unknown;
}
