/** Imports point down this list. */
const LAYERS = [
  'extension.ts',
  'api.ts',
  'editor',
  'webview',
  'sessions',
  'tools',
  'harnesses',
  'changes',
  'runtime',
  'core',
];

const inSrc = (...names) => `^src/(${names.map((name) => name.replace('.', '\\.')).join('|')})(/|$)`;
const forbid = (name, comment, from, to) => ({ name, comment, severity: 'error', from, to });

module.exports = {
  forbidden: [
    ...LAYERS.slice(1).map((layer, index) =>
      forbid(
        `${layer.replace('.ts', '')}-imports-up`,
        `Imports point down: ${LAYERS.join(', ')}.`,
        { path: inSrc(layer) },
        // editor/ implements the public API, so it alone may look up at its types.
        { path: inSrc(...LAYERS.slice(0, index + 1)), ...(layer === 'editor' && { pathNot: inSrc('api.ts') }) },
      ),
    ),
    forbid('outside-the-layers', 'Every module belongs to a layer.', {}, { path: '^src/', pathNot: inSrc(...LAYERS) }),
    forbid('cycle', 'No module depends on itself, not even for types.', {}, { circular: true }),
    forbid(
      'vscode-outside-editor',
      'Everything else runs and is tested without VS Code.',
      { pathNot: inSrc('editor', 'extension.ts', 'api.ts') },
      { path: '^vscode$|/@types/vscode/' },
    ),
    forbid(
      'webview-beyond-core',
      'The chat page shares only the vocabulary with the extension host.',
      { path: inSrc('webview') },
      { path: '^src/', pathNot: inSrc('webview', 'core') },
    ),
    forbid(
      'host-imports-webview',
      'The chat page is a bundle of its own.',
      { pathNot: inSrc('webview') },
      { path: inSrc('webview') },
    ),
    forbid(
      'node-in-browser-code',
      "core/ does no I/O, and the chat page has none of Node's modules.",
      { path: inSrc('core', 'webview') },
      { dependencyTypes: ['core'] },
    ),
    forbid(
      'core-imports-package',
      'core/ does no I/O, so it uses only the packages listed here, which do none.',
      { path: inSrc('core') },
      { path: 'node_modules/', pathNot: 'node_modules/(zod|diff)/' },
    ),
    forbid(
      'harnesses-know-changes',
      'Events and changes meet only in sessions/.',
      { path: inSrc('harnesses') },
      { path: inSrc('changes') },
    ),
    forbid(
      'adapter-internals',
      'Outside harnesses/, use the registry and the contract.',
      { pathNot: inSrc('harnesses') },
      { path: inSrc('harnesses'), pathNot: '^src/harnesses/(index|harness|far/server)\\.ts$' },
    ),
    forbid('tests-in-product', 'The product stands alone.', {}, { path: '^(test|scripts|demo)/' }),
    forbid('unresolved', 'The import leads nowhere.', {}, { couldNotResolve: true, pathNot: '^vscode$' }),
  ],
  options: {
    doNotFollow: { path: 'node_modules' },
    tsPreCompilationDeps: true,
    tsConfig: { fileName: 'tsconfig.json' },
    enhancedResolveOptions: { exportsFields: ['exports'], conditionNames: ['import', 'node', 'default', 'types'] },
  },
};
