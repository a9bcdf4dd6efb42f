// A window with several load agents, each of which can be told what to do whatever its prompt says.
import * as fs from 'node:fs';
import { join } from 'node:path';
import { createWindow } from './window.mjs';

export const LIMIT = 'fail 429 Rate limit reached';

/** @param profiles the fields of each. All can resume. */
export function createTeam(profiles, files = {}) {
  const window = createWindow(files);
  const at = (name) => join(window.project.base, name);
  for (const [name, fields] of Object.entries(profiles)) {
    const command = [...window.profiles.load.command, '--state', at(`${name}.state`), '--script', at(name)];
    window.profiles[name] = { harness: 'acp', command, ...fields };
  }
  return Object.assign(window, {
    /** With no steps, the agent follows its prompts again. */
    script: (name, ...steps) => (steps.length > 0 ? fs.writeFileSync(at(name), steps.join('\n')) : fs.rmSync(at(name))),
    /** The blocks of each prompt that the agent has had. */
    prompts(name) {
      const file = at(`${name}.prompts`);
      return fs.existsSync(file)
        ? fs
            .readFileSync(file, 'utf8')
            .trim()
            .split('\n')
            .map((line) => JSON.parse(line))
        : [];
    },
    /** What Hitch put ahead of its last prompt. */
    context: (name) => window.prompts(name).at(-1).slice(0, -1).join('\n'),
    forget: (name) => fs.rmSync(at(`${name}.state`), { recursive: true }),
  });
}
