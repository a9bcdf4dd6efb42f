import { readFileSync } from 'node:fs';
import { expect, it } from 'vitest';
import * as z from 'zod';
import { DEFAULT_LIMITS } from '../../src/changes/state';
import { headersSchema, profileSchema } from '../../src/core/profile';
import { HARNESSES } from '../../src/harnesses';
import { isolationSchema, verifySchema } from '../../src/sessions/project';

const manifest = JSON.parse(readFileSync('package.json', 'utf8'));
const { commands, menus, submenus, configuration } = manifest.contributes;

// code-server grants every proposed API, so a menu that stock VS Code would drop still passes the UI tests.
const STABLE_MENUS = [
  'commandPalette',
  'editor/title',
  'editor/context',
  'explorer/context',
  'scm/title',
  'view/title',
  'view/item/context',
  'comments/commentThread/title',
  'comments/commentThread/context',
  'comments/comment/title',
  'comments/comment/context',
];

it('uses only stable API, typed at the oldest VS Code that it runs on', () => {
  expect([...STABLE_MENUS, ...submenus.map(({ id }) => id)]).toEqual(expect.arrayContaining(Object.keys(menus)));
  expect(manifest).not.toHaveProperty('enabledApiProposals');
  // No default changes for anything but Hitch's own files.
  const { 'workbench.editor.customLabels.patterns': labels, ...others } = manifest.contributes.configurationDefaults;
  const own = `**/${manifest.publisher}.${manifest.name}/copies/`;
  expect([others, Object.keys(labels).filter((pattern) => !pattern.startsWith(own))]).toEqual([{}, []]);
  expect(manifest.devDependencies['@types/vscode']).toMatch(/^1\.106\./);
  expect(manifest.engines.vscode).toBe('^1.106.0');
});

it('puts only declared commands in menus', () => {
  const used = [...Object.values(menus).flat(), ...(manifest.contributes.keybindings ?? [])].filter(
    ({ command }) => command,
  );
  expect(commands.map(({ command }) => command)).toEqual(expect.arrayContaining(used.map(({ command }) => command)));
});

it('describes profiles with the schema that checks them, as "npm run schema" writes it', () => {
  const schema = z.toJSONSchema(profileSchema(HARNESSES.map(({ id }) => id)), { io: 'input', target: 'draft-7' });
  expect({ $schema: schema.$schema, ...configuration.properties['hitch.profiles'].additionalProperties }).toEqual(
    schema,
  );
});

it("describes the collector's headers with the schema that checks them", () => {
  const schema = z.toJSONSchema(headersSchema, { io: 'input', target: 'draft-7' });
  expect({ $schema: schema.$schema, ...configuration.properties['hitch.otlp.headers'] }).toMatchObject(schema);
});

it.each([
  ['hitch.verify', verifySchema],
  ['hitch.isolation', isolationSchema],
])('describes %s with the schema that checks it, and takes it from no untrusted workspace', (key, source) => {
  const schema = z.toJSONSchema(source, { io: 'input', target: 'draft-7' });
  expect({ $schema: schema.$schema, ...configuration.properties[key] }).toMatchObject(schema);
  expect(manifest.capabilities.untrustedWorkspaces.restrictedConfigurations).toContain(key);
});

it('keeps profiles and the collector out of workspace settings and of sync', () => {
  for (const key of ['hitch.profiles', 'hitch.defaultProfile', 'hitch.otlp.endpoint', 'hitch.otlp.headers']) {
    expect(configuration.properties[key]).toMatchObject({ scope: 'application', ignoreSync: true });
  }
});

it('states the limits that apply', () => {
  const stated = (name) => configuration.properties[`hitch.review.${name}`].default;
  expect(DEFAULT_LIMITS).toEqual({
    maxFileBytes: stated('maxFileSizeMB') * 2 ** 20,
    maxFiles: stated('maxFiles'),
    maxStoreBytes: stated('maxStoreSizeMB') * 2 ** 20,
  });
});
