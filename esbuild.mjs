import { copyFile, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';
import { thirdPartyNotices } from './scripts/lib/notices.mjs';

const development = process.argv.includes('--development');
const common = {
  bundle: true,
  metafile: true,
  minify: !development,
  sourcemap: development,
  outdir: 'dist',
  logLevel: 'warning',
};
const node = { ...common, platform: 'node', format: 'cjs', target: 'node22' };

/** Keeps a module out of activation, as the bundle `name`. esbuild cannot split CommonJS by itself. */
const apart = (filter, name) => ({
  name: `${name}-apart`,
  setup: (bundler) =>
    bundler.onResolve({ filter }, ({ kind }) =>
      kind === 'dynamic-import' ? { path: `./${name}.js`, external: true } : undefined,
    ),
});

await rm('dist', { recursive: true, force: true });
const results = await Promise.all([
  build({
    ...node,
    entryPoints: { extension: 'src/extension.ts', main: 'src/editor/main.ts' },
    external: ['vscode'],
    plugins: [apart(/^\.\/editor\/main$/, 'main'), apart(/^\.\/protocol$/, 'mcp'), apart(/^\.\/exporter$/, 'otlp')],
    supported: { 'dynamic-import': false },
  }),
  build({
    ...node,
    entryPoints: { mcp: 'src/tools/protocol.ts' },
    // Under this condition the SDK leaves out ajv, a third of its size, which Hitch does not use.
    conditions: ['browser'],
  }),
  build({ ...node, entryPoints: { otlp: 'src/sessions/otlp/exporter.ts', lookout: 'src/changes/lookout-thread.ts' } }),
  build({
    ...common,
    entryPoints: { chat: 'src/webview/main.tsx', board: 'src/webview/board/main.tsx' },
    outdir: 'dist/webview',
    format: 'esm',
    splitting: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);
await writeFile('dist/ThirdPartyNotices.txt', thirdPartyNotices(results.map(({ metafile }) => metafile)));
// It has types alone, so it is its own declaration file.
await copyFile('src/api.ts', 'dist/api.d.ts');
