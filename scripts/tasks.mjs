// What each npm script does. run.mjs starts this once the dependencies and the pinned Node are there.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { build, buildPackage, tool } from './lib/build.mjs';
import { offlineWrapper } from './lib/offline.mjs';
import { main, ROOT, run, SetupError } from './lib/process.mjs';
import { runSteps } from './lib/steps.mjs';
import { runVitest } from './lib/vitest.mjs';
import { findActionlint } from './tools/actionlint.mjs';
import { findChromium } from './tools/chromium.mjs';
import { installClis, installLatestClis } from './tools/clis.mjs';
import { findCodeServer } from './tools/code-server.mjs';
import { ENGINES_NOTE, installEngines } from './tools/engines.mjs';
import { CACHE } from './tools/sources.mjs';
import { fetchVsCode } from './tools/vscode.mjs';

const [task, ...args] = process.argv.slice(2);

/** Layers share their set-up, and its failure: neither is repeated. */
function once(action) {
  let result;
  return () => (result ??= action());
}

/** npm cannot bring actionlint, and a fresh clone must pass with npm alone. The workflow itself has no such excuse. */
async function lintWorkflows() {
  const folder = join(ROOT, '.github/workflows');
  let actionlint;
  try {
    actionlint = await findActionlint();
  } catch (error) {
    if (process.env.GITHUB_ACTIONS) throw error;
    console.error(error.message);
    return { code: 0, skipped: true, notes: ['The workflows were NOT checked. Install actionlint or micromamba.'] };
  }
  // By name, since it finds them by itself only in a git checkout.
  return run([actionlint, ...readdirSync(folder).map((name) => join(folder, name))]);
}

const CHECKS = Object.entries({
  ESLint: [...tool('eslint'), '--max-warnings=0', '.'],
  Prettier: [...tool('prettier'), '--check', '.'],
  'tsc (extension)': [...tool('typescript', 'tsc'), '--project', '.'],
  'tsc (webview)': [...tool('typescript', 'tsc'), '--project', 'src/webview'],
  'dependency-cruiser': [...tool('dependency-cruiser', 'depcruise'), 'src'],
  knip: tool('knip'),
}).map(([name, command]) => ({ name, run: () => run(command) }));
CHECKS.push({ name: 'actionlint', run: lintWorkflows });

const clis = once(installClis);
const engines = once(installEngines);
const vsix = once(buildPackage);
const browserEditor = once(() => findCodeServer().then(findChromium));
const anyEditor = async () => (await fetchVsCode()) ?? browserEditor();

/** What each layer needs. It is fetched first, because the tests have no network. */
const LAYERS = {
  unit: [],
  conformance: [clis, engines],
  editor: [vsix, clis, anyEditor],
  ui: [vsix, clis, engines, browserEditor],
};

const NEEDS = { ...LAYERS, bench: [vsix, clis, browserEditor], screenshots: [vsix, clis, browserEditor] };

async function runLayers(names, before = []) {
  const { prefix, note: offline } = await offlineWrapper();
  const note = offline + ENGINES_NOTE;
  const layers = names.map((name) => ({
    name: `${name} tests`,
    // An editor often waits, and leaves time for the other layers.
    aside: names.length > 1 && LAYERS[name].includes(vsix),
    async run(options) {
      for (const need of NEEDS[name]) await need();
      // An editor that shares two cores with the other layers sometimes misses a wait.
      const repeat = names.length > 1 && name === 'ui' && args.length === 0;
      return runVitest([...prefix, ...tool('vitest'), 'run', '--project', name, ...args], { ...options, repeat });
    },
  }));
  console.log(note);
  return runSteps([...before, ...layers], note);
}

const TASKS = {
  build: () => build(args),
  package: buildPackage,
  format: () => run([...tool('prettier'), '--write', '--log-level=warn', ...(args.length > 0 ? args : ['.'])]),
  lint: () => runSteps(CHECKS),
  test: () => runLayers(Object.keys(LAYERS), CHECKS),
  ...Object.fromEntries(Object.keys(LAYERS).map((name) => [`test:${name}`, () => runLayers([name])])),
  'test:faults'() {
    process.env.HITCH_FAULT_KILLS ??= '200';
    args.unshift('conformance/faults');
    return runLayers(['conformance']);
  },
  async 'test:latest'() {
    process.env.HITCH_CLIS = join(CACHE, 'latest-clis');
    await installLatestClis(process.env.HITCH_CLIS);
    return runLayers(['conformance']);
  },
  bench: () => runLayers(['bench']),
  screenshots: () => runLayers(['screenshots']),
  schema: () => run([process.execPath, 'scripts/write-schema.mjs']),
  measure: () => run([process.execPath, 'scripts/measure-limits.mjs', ...args]),
  start: () => run([process.execPath, 'scripts/start.mjs']),
};

await main(() => {
  if (!Object.hasOwn(TASKS, task)) throw new SetupError(`The tasks are: ${Object.keys(TASKS).join(', ')}.`);
  return TASKS[task]();
});
