// Running one tool for an agent. Whatever goes wrong is an answer that the agent can act on.
import { messageOf } from '../core/failure';
import { compile } from './schema';
import type { Caller, Tool } from './tool';

export interface Answer {
  text: string;
  isError: boolean;
}

/** Never rejects. */
export async function callTool(
  tools: Tool[],
  name: string,
  input: Record<string, unknown>,
  caller: Caller,
): Promise<Answer> {
  try {
    const tool = tools.find((each) => each.name === name);
    if (!tool) throw new Error(`There is no tool "${name}". Use one of ${tools.map((each) => each.name).join(', ')}.`);
    const problem = compile(tool.inputSchema, `The input schema of "${name}"`)(input);
    if (problem) throw new Error(`The input does not match the schema of "${name}". ${problem}`);
    const result = await tool.run(input, caller);
    // Some providers refuse an empty result.
    return { text: (typeof result === 'string' ? result : JSON.stringify(result)) || '(no output)', isError: false };
  } catch (error) {
    return { text: messageOf(error) || `The tool "${name}" failed.`, isError: true };
  }
}
