// The tools that an API caller brings. One that a harness or a provider would drop or choke on is refused at once.
import { OUTPUT_TOOL } from './output';
import { compile } from './schema';
import type { Tool } from './tool';

/** Providers take 64 characters with the server's prefix, and harnesses split such names at a double "_". */
const NAME = /^(?=.{1,48}$)[a-z][a-z\d]*([_-][a-z\d]+)*$/i;

/** Some harnesses write "_" for "-". */
export const plainName = (name: string): string => name.replaceAll('-', '_');

function toolOf(given: unknown, index: number): Tool {
  const { name, description, inputSchema, run } = (given ?? {}) as Record<string, unknown>;
  if (typeof name !== 'string')
    throw new Error(`"tools[${index}]" has no "name". Pass { name, description, inputSchema, run }.`);
  const wrong = (problem: string) => new Error(`The tool "${name}" ${problem}.`);
  if (!NAME.test(name))
    throw wrong('needs a name of up to 48 letters, digits and single "_" or "-" between them, with a letter first');
  if (plainName(name) === OUTPUT_TOOL)
    throw wrong('has the name of the tool that carries "outputSchema". Choose another');
  if (typeof description !== 'string' || !description.trim())
    throw wrong('needs a "description" that tells the agent what it does');
  if (typeof run !== 'function') throw wrong('needs a function as its "run"');
  compile(inputSchema, `The "inputSchema" of the tool "${name}"`);
  const schema = JSON.parse(JSON.stringify(inputSchema)) as { type?: unknown };
  if (schema.type !== 'object') throw wrong('needs an "inputSchema" with "type": "object"');
  return { name, description, inputSchema: schema, run: (input): unknown => run.call(given, input) };
}

/** @throws an error that names the tool and what is wrong with it */
export function givenTools(given: unknown): Tool[] {
  if (!Array.isArray(given)) throw new Error('"tools" must be an array of { name, description, inputSchema, run }.');
  const tools = Array.from(given, toolOf);
  const names = tools.map(({ name }) => plainName(name));
  const twice = tools.find(({ name }, index) => names.indexOf(plainName(name)) !== index);
  if (twice)
    throw new Error(`The tool "${twice.name}" has the name of another, where "-" and "_" count as one. Rename it.`);
  return tools;
}
