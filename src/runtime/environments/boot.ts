// How Hitch's own program gets to run on the other side: a shell finds a Node, and that reads the program from its
// input. Nothing is installed there, and nothing but "sh" is in any command line on the way.
import { shellWord } from './engine';

export const NODE_MAJOR = 22;
export const READY = 'hitch: send the program';
export const SERVING = 'hitch: serving';
export const NO_NODE = 'hitch: no node';

const LOADER = `
const parts = [];
process.stdin.on('data', function load(part) {
  parts.push(part);
  if (part.at(-1) !== 10) return;
  process.stdin.off('data', load).pause();
  const code = require('zlib').gunzipSync(Buffer.from(parts.join(''), 'base64')).toString();
  const own = { exports: {} };
  require('vm').compileFunction(code, ['module', 'exports', 'require', '__filename'])(own, own.exports, require, process.execPath);
  own.exports.serveFar();
});
console.log('\\n${READY}');`;

/** An account's PATH often lacks its Node when no terminal is involved. VS Code's remote server brings one too. */
const USUAL = [
  ...['.nvm/versions/node/*/bin', '.local/share/fnm/node-versions/*/installation/bin', '.volta/bin', '.local/bin'],
  ...['.local/share/mise/installs/node/*/bin', '.vscode-server/cli/servers/*/server', '.vscode-server/bin/*'],
].map((folder) => `"$HOME"/${folder}/node`);

/**
 * One compound command, so that the shell has read all of it before Node reads on. The shell stays: as a container's
 * first process it collects the orphans.
 * @param nodes more to try
 */
export const bootScript = (nodes: string[]): string => `{
cd "$HOME" 2>/dev/null || cd /
unset NODE_OPTIONS
for node in node /usr/local/bin/node /opt/homebrew/bin/node ${[...USUAL, ...nodes.map(shellWord)].join(' ')}; do
  if "$node" -e 'process.exit(parseInt(process.versions.node) >= ${NODE_MAJOR} ? 0 : 1)' </dev/null >/dev/null 2>&1; then
    "$node" -e ${shellWord(LOADER)}
    exit
  fi
done
echo; echo '${NO_NODE}'; exit 1
}
`;
