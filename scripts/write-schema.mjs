// Writes the JSON schemas of Hitch's settings into package.json, from the zod schemas that check them, and
// then docs/reference.md from package.json.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './lib/process.mjs';
import { REFERENCE, renderReference } from './lib/reference.mjs';

const contents = `
  import { toJSONSchema } from 'zod';
  import { headersSchema, profileSchema } from './src/core/profile';
  import { HARNESSES } from './src/harnesses';
  import { isolationSchema, verifySchema } from './src/sessions/project';
  const plain = (schema) => ({ ...toJSONSchema(schema, { io: 'input', target: 'draft-7' }), $schema: undefined });
  export const schemas = {
    'hitch.profiles': { additionalProperties: plain(profileSchema(HARNESSES.map(({ id }) => id))) },
    'hitch.otlp.headers': plain(headersSchema),
    'hitch.verify': plain(verifySchema),
    'hitch.isolation': plain(isolationSchema),
  };`;

const folder = await mkdtemp(join(tmpdir(), 'hitch-schema-'));
try {
  const outfile = join(folder, 'schema.cjs');
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: 'node', outfile, logLevel: 'error' });
  const { schemas } = createRequire(import.meta.url)(outfile);
  const file = join(ROOT, 'package.json');
  const manifest = JSON.parse(await readFile(file, 'utf8'));
  for (const [key, schema] of Object.entries(schemas))
    Object.assign(manifest.contributes.configuration.properties[key], schema);
  await writeFile(file, `${JSON.stringify(manifest, null, 2)}\n`);
  await writeFile(REFERENCE, await renderReference(manifest));
} finally {
  await rm(folder, { recursive: true });
}
