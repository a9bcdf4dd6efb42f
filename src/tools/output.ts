// A turn's structured result. Harnesses read a server's tools once, as they start, so there is one tool for all
// schemas: it takes JSON text, and the prompt gives the schema.
import { messageOf, type Failure } from '../core/failure';
import { compile, type Check } from './schema';
import type { Tool } from './tool';

export const OUTPUT_TOOL = 'submit_output';

/** What one prompt asks for. */
export class Output {
  /** The last valid one. */
  given: { value: unknown } | undefined;
  /** For the agent, ahead of the prompt. */
  readonly request: string;
  private readonly check: Check;
  private problem = `The tool ${OUTPUT_TOOL} was not called.`;

  /** @throws if it is no valid schema */
  constructor(schema: unknown) {
    this.check = compile(schema, '"outputSchema"');
    this.request = `A program reads the result of this request. When you have the result, call the tool ${OUTPUT_TOOL} of Hitch's MCP server, with JSON text that matches this schema:\n${JSON.stringify(schema)}`;
  }

  /** For an agent that has stopped without it. */
  get reminder(): string {
    return `You stopped without a valid result. ${this.problem} Do not repeat your work.\n\n${this.request}`;
  }

  get failure(): Failure {
    const message = `The agent gave no output that matches "outputSchema". ${this.problem} Simplify the schema, or try another model.`;
    return { kind: 'bad-output', message };
  }

  /** @throws with words for the agent */
  submit(json: string): void {
    let value: unknown;
    let problem;
    try {
      value = JSON.parse(json);
    } catch (error) {
      problem = `It is not JSON: ${messageOf(error)}.`;
    }
    problem ??= this.check(value);
    if (problem === undefined) return void (this.given = { value });
    this.problem = problem;
    throw new Error(`The output was refused. ${problem} Correct it, and call this tool again.`);
  }
}

/** @param current what the running turn asks for */
export const outputTool = (current: () => Output | undefined): Tool => ({
  name: OUTPUT_TOOL,
  description:
    'Hands in the result of a request that came with a JSON schema. Call it only when a request tells you to.',
  inputSchema: {
    type: 'object',
    properties: {
      json: { type: 'string', description: "The result, as JSON text that matches the request's schema." },
    },
    required: ['json'],
  },
  run({ json }) {
    const output = current();
    if (!output) throw new Error('This request has no schema. Answer in plain text.');
    output.submit(String(json));
    return 'The output was accepted.';
  },
});
