// Writes the JSON schemas of hitch.profiles and hitch.otlp.headers into package.json, from the zod schemas that check them.
import { mkdtemp, readFile, rm, writeFile } from 'node:fs/promises';
import { createRequire } from 'node:module';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { ROOT } from './lib/process.mjs';

const contents = `
  import { toJSONSchema } from 'zod';
  import { headersSchema, profileSchema } from './src/core/profile';
  import { HARNESSES } from './src/harnesses';
  export const schema = toJSONSchema(profileSchema(HARNESSES.map(({ id }) => id)), { io: 'input', target: 'draft-7' });
  export const headers = toJSONSchema(headersSchema, { io: 'input', target: 'draft-7' });`;

const folder = await mkdtemp(join(tmpdir(), 'hitch-schema-'));
try {
  const outfile = join(folder, 'schema.cjs');
  await build({ stdin: { contents, resolveDir: ROOT }, bundle: true, platform: 'node', outfile, logLevel: 'error' });
  const { schema, headers } = createRequire(import.meta.url)(outfile);
  const file = join(ROOT, 'package.json');
  const manifest = JSON.parse(await readFile(file, 'utf8'));
  const setting = manifest.contributes.configuration.properties['hitch.profiles'];
  setting.additionalProperties = { ...schema, $schema: undefined };
  Object.assign(manifest.contributes.configuration.properties['hitch.otlp.headers'], headers, { $schema: undefined });
  await writeFile(file, `${JSON.stringify(manifest, null, 2)}\n`);
} finally {
  await rm(folder, { recursive: true });
}
