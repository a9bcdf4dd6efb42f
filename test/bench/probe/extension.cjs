// Runs in the extension host beside Hitch, and runs there the functions that the benchmark sends.
const { createServer } = require('node:net');
const { createInterface } = require('node:readline');
const { rmSync } = require('node:fs');
const vscode = require('vscode');

const state = {};

async function answer(line) {
  const { source, args } = JSON.parse(line);
  try {
    return { result: await new Function(`return ${source}`)()({ vscode, require, state }, ...args) };
  } catch (error) {
    return { error: error.stack };
  }
}

exports.activate = () => {
  const address = process.env.HITCH_PROBE;
  rmSync(address, { force: true });
  createServer((socket) => {
    socket.on('error', () => {});
    createInterface(socket).once('line', async (line) => socket.end(JSON.stringify(await answer(line))));
  }).listen(address);
};
