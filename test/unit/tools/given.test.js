import { expect, it } from 'vitest';
import * as z from 'zod';
import { givenTools } from '../../../src/tools/given';
import { Output } from '../../../src/tools/output';

const tool = (fields) => ({
  name: 'look_up',
  description: 'Looks.',
  inputSchema: { type: 'object' },
  run() {},
  ...fields,
});

it('refuses a bad tool by its name', () => {
  const refused = [
    [tool(), /"tools" must be an array/],
    [[tool(), null], /"tools\[1\]" has no "name"/],
    ...['', 'two words', 'a__b', '1st', 'end_', 'x'.repeat(49)].map((name) => [
      [tool({ name })],
      `"${name}" needs a name`,
    ]),
    [[tool({ name: 'submit-output' })], /"submit-output" has the name of the tool that carries/],
    [[tool(), tool({ name: 'look-up' })], /"look-up" has the name of another/],
    [[tool({ description: ' ' })], /"look_up" needs a "description"/],
    [[tool({ run: 'ls' })], /"look_up" needs a function/],
    [[tool({ inputSchema: undefined })], /"inputSchema" of the tool "look_up" is not a valid JSON schema/],
    [[tool({ inputSchema: { type: 'string' } })], /"look_up" needs an "inputSchema" with "type": "object"/],
  ];
  for (const [tools, message] of refused) expect(() => givenTools(tools)).toThrow(message);
});

it('runs a tool as a method, with its input alone', () => {
  const given = tool({
    run(...all) {
      return [this.name, ...all];
    },
  });
  expect(givenTools([given])[0].run({ a: 1 }, { folders: [] })).toEqual(['look_up', { a: 1 }]);
});

it('refuses a bad schema, and says where', () => {
  const circle = {};
  circle.not = circle;
  const refused = [
    ...[null, [], 'object', true].map((schema) => [schema, 'it is not an object']),
    [{ type: 'text' }, '#/type is wrong'],
    [{ properties: { a: 'string' } }, '#/properties/a is wrong'],
    [{ properties: { a: { required: true } } }, '#/properties/a/required is wrong'],
    [{ items: { pattern: '(' } }, '#/items/pattern is wrong'],
    [{ anyOf: [{ $ref: '#/$defs/gone' }] }, '"$ref": "#/$defs/gone" names nothing inside it'],
    [{ $ref: '#' }, 'it refers to itself without end'],
    [circle, 'Converting circular structure'],
    [z.object({}), 'convert it to JSON Schema first'],
  ];
  for (const [schema, why] of refused)
    expect(() => new Output(schema)).toThrow(`"outputSchema" is not a valid JSON schema: ${why}`);
});

it('takes any JSON that matches, and keeps the last such', () => {
  const node = z.object({
    type: z.string(),
    get children() {
      return z.array(node);
    },
  });
  const tree = { type: 'a', children: [{ type: 'b', children: [] }] };
  const matching = [
    [z.toJSONSchema(node), tree],
    [Object.freeze({ type: 'null' }), null],
    [{ enum: [false] }, false],
  ];
  for (const [schema, value] of matching) {
    const output = new Output(schema);
    output.submit(JSON.stringify(value));
    expect(() => output.submit('{"cut')).toThrow('It is not JSON');
    expect(() => output.submit('7')).toThrow('At #:');
    expect(output.given).toEqual({ value });
  }
});
