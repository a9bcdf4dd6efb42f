// JSON schemas that come from outside. The validator takes any object for a schema, and would pass everything or
// throw only once an agent has done its work, so a schema is itself checked first.
import { dereference, validate, type Schema, type SchemaDraft } from '@cfworker/json-schema';
import * as z from 'zod';
import { messageOf } from '../core/failure';

const MAX_PROBLEMS = 8;

/** What is wrong with a value, or nothing if it matches. */
export type Check = (value: unknown) => string | undefined;

function isPattern(text: string): boolean {
  try {
    return Boolean(new RegExp(text, 'u'));
  } catch {
    return false;
  }
}

const type = z.enum(['object', 'array', 'string', 'number', 'integer', 'boolean', 'null']);
const pattern = z.string().refine(isPattern);
const inner = z.union([z.boolean(), z.looseObject({})]);
const each = (keywords: string, schema: z.ZodType) =>
  Object.fromEntries(keywords.split(' ').map((keyword) => [keyword, schema]));

/** One level of a schema. */
const keywords = z
  .looseObject({
    type: z.union([type, z.array(type)]),
    required: z.array(z.string()),
    enum: z.array(z.unknown()),
    items: z.union([inner, z.array(inner)]),
    pattern,
    patternProperties: z.record(pattern, inner),
    ...each('properties $defs definitions', z.record(z.string(), inner)),
    ...each('allOf anyOf oneOf prefixItems', z.array(inner)),
    ...each('additionalProperties propertyNames contains not if then else', inner),
    ...each('minimum maximum multipleOf minLength maxLength minItems maxItems minProperties maxProperties', z.number()),
  })
  .partial();

function draftOf({ $schema }: Schema): SchemaDraft {
  const named = String($schema);
  if (named.includes('draft-04')) return '4';
  if (/draft-0[67]/.test(named)) return '7';
  return named.includes('2019-09') ? '2019-09' : '2020-12';
}

function prepare(given: unknown) {
  if (typeof given !== 'object' || given === null || Array.isArray(given)) throw new Error('it is not an object');
  // A schema library's own object would pass for a schema that allows anything.
  if ('~standard' in given && !('$schema' in given)) throw new Error('convert it to JSON Schema first');
  // A copy, since the validator writes into it.
  const schema = JSON.parse(JSON.stringify(given)) as Schema;
  const lookup = dereference(schema);
  for (const [uri, part] of Object.entries(lookup)) {
    if (typeof part === 'boolean') continue;
    const [issue] = keywords.safeParse(part).error?.issues ?? [];
    if (issue) throw new Error(`#${[uri.split('#')[1] ?? '', ...issue.path.map(String)].join('/')} is wrong`);
    if (part.$ref !== undefined && lookup[part.__absolute_ref__ ?? ''] === undefined)
      throw new Error(`"$ref": ${JSON.stringify(part.$ref)} names nothing inside it`);
  }
  try {
    validate({}, schema, draftOf(schema), lookup);
  } catch (error) {
    throw error instanceof RangeError ? new Error('it refers to itself without end') : error;
  }
  return { schema, lookup };
}

/** @param name how the error calls it @throws if it is no valid schema */
export function compile(given: unknown, name: string): Check {
  let prepared;
  try {
    prepared = prepare(given);
  } catch (error) {
    throw new Error(`${name} is not a valid JSON schema: ${messageOf(error).split('\n')[0]}.`, { cause: error });
  }
  const { schema, lookup } = prepared;
  return (value) => {
    const { valid, errors } = validate(value, schema, draftOf(schema), lookup, false);
    if (valid) return undefined;
    // An error is repeated at each level above it.
    const causes = errors.filter(
      ({ keyword }) => !['properties', 'items', 'prefixItems', '$ref', 'false'].includes(keyword),
    );
    const shown = (causes.length > 0 ? causes : errors).slice(0, MAX_PROBLEMS);
    return shown.map(({ instanceLocation, error }) => `At ${instanceLocation}: ${error}`).join(' ');
  };
}
