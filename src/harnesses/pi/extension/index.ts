// Hitch's extension for Pi, as a file in the home. Its parts are written as functions, so that they are type-checked
// and bundled like all other code.
import { join } from 'node:path';
import { generatedFolder } from '../../generated';
import { gate } from './gate';
import { setup } from './setup';

/** Holds the `Settings` as JSON. */
export const SETTINGS_VARIABLE = 'HITCH_PI_SETTINGS';

const FILE = 'hitch.js';

// The settings leave the environment, which commands and servers inherit. Pi may load the file again.
const SOURCE = `// Written by Hitch, which overwrites any change.
import * as fs from 'node:fs/promises';
import * as ai from '@earendil-works/pi-ai';
import * as agent from '@earendil-works/pi-coding-agent';

const PARTS = [${gate.toString()}, ${setup.toString()}];

export default function (pi) {
  const settings = (globalThis.${SETTINGS_VARIABLE} ??= JSON.parse(process.env.${SETTINGS_VARIABLE}));
  delete process.env.${SETTINGS_VARIABLE};
  for (const part of PARTS) part(pi, settings, { agent, ai, fs });
}
`;

export const extensionFile = async (home: string): Promise<string> =>
  join(await generatedFolder(home, { [FILE]: SOURCE }), FILE);
