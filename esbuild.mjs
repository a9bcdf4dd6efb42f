import { rm } from 'node:fs/promises';
import { build } from 'esbuild';

const development = process.argv.includes('--development');
const common = { bundle: true, minify: !development, sourcemap: development, outdir: 'dist', logLevel: 'warning' };

await rm('dist', { recursive: true, force: true });
await Promise.all([
  build({
    ...common,
    entryPoints: { extension: 'src/extension.ts' },
    platform: 'node',
    format: 'cjs',
    target: 'node22',
    external: ['vscode'],
  }),
  build({
    ...common,
    entryPoints: { chat: 'src/webview/main.tsx' },
    outdir: 'dist/webview',
    format: 'esm',
    splitting: true,
    target: 'es2022',
    loader: { '.ttf': 'file' },
  }),
]);
