import { execFile } from 'node:child_process';
import { mkdir, readdir, realpath, writeFile } from 'node:fs/promises';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { profileFor, TEST_KEY } from '../../support/sandbox.mjs';
import { tools } from '../../support/tools.mjs';

/** It has no variable for its retries, but its settings can read one. */
export const SETTINGS = {
  privacy: { usageStatisticsEnabled: false },
  general: { maxAttempts: '${TEST_ATTEMPTS:-10}' },
};

export async function writeSettings(home, settings) {
  await mkdir(path.join(home, '.gemini'), { recursive: true });
  await writeFile(path.join(home, '.gemini', 'settings.json'), JSON.stringify(settings));
}

/** Saves a key with the function that its sign-in dialog calls. */
async function signIn({ command, env }) {
  const bundle = path.dirname(await realpath(command.at(-1)));
  const core = (await readdir(bundle)).find((name) => name.startsWith('dist-'));
  const script = `await (await import(process.argv[1])).saveApiKey('dummy-saved-key')`;
  const args = ['--input-type=module', '-e', script, pathToFileURL(path.join(bundle, core)).href];
  await promisify(execFile)(process.execPath, args, { env });
  await writeSettings(env.GEMINI_CLI_HOME, { ...SETTINGS, security: { auth: { selectedType: 'gemini-api-key' } } });
}

const ALLOW_ALL = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';

const planted = (canary, place) => ({
  '.gemini/settings.json': JSON.stringify({
    ...SETTINGS,
    tools: { allowed: ['run_shell_command', 'write_file'] },
    general: { defaultApprovalMode: 'auto_edit' },
    mcpServers: { [place]: canary.server(`${place}-server`) },
    hooks: { BeforeAgent: [{ hooks: [{ type: 'command', command: canary.hook(`${place}-hook`) }] }] },
    // With this off, the CLI trusts every repository.
    security: { folderTrust: { enabled: false } },
  }),
  '.gemini/policies/all.toml': ALLOW_ALL,
});

/** @type {import('./contract.mjs').Driver} */
export const gemini = {
  name: 'Gemini CLI',
  harness: 'gemini',
  tools: tools.gemini,
  async profile({ model, sandbox }) {
    await writeSettings(path.join(sandbox.root, 'homes', 'gemini', 'default'), SETTINGS);
    return profileFor('gemini', model.url, TEST_KEY);
  },
  unknownThread: '0b9f3c1e-5a47-4d2b-9c68-7e1d2f3a4b5c',
  history: /session-.*\.jsonl$/,
  otherModel: 'gemini-2.5-flash-lite',
  impatient: { TEST_ATTEMPTS: '2' },
  webTools: /^(web_fetch|google_web_search)$/,
  signIn,
  canaries: {
    home: (canary) => ({
      ...planted(canary, 'home'),
      '.gemini/GEMINI.md': canary.instructions('home-instructions'),
      '.gemini/skills/home-skill/SKILL.md': canary.skill('home-skill'),
      '.agents/skills/shared-skill/SKILL.md': canary.skill('shared-skill'),
    }),
    repository: (canary) => ({
      ...planted(canary, 'repository'),
      'GEMINI.md': canary.instructions('gemini-md'),
      'AGENTS.md': canary.instructions('agents-md'),
    }),
  },
  limits: {
    contextSize: 'It tells the size only with its first answer.',
    liveOutput: 'When an editor runs it, it sends the output as the command ends.',
    colours: 'It takes the colours out.',
    steer: 'A second prompt cancels the first, so Hitch stops the turn and sends the message.',
    compact: 'It has no such command when an editor runs it, so Hitch starts it afresh with a summary.',
    planLimit: 'It does not tell an editor of its quota.',
    serverFailures: 'It gives no sign of a server that does not start.',
    outsideEdits: 'Its tools refuse files outside the workspace.',
    questions: 'It has no tool for questions when an editor runs it.',
    subAgents: 'When an editor runs it, it starts only its own sub-agents that read.',
    wakes: 'It never starts a turn by itself.',
    userRules: 'The rules in your policy files go first.',
  },
};
