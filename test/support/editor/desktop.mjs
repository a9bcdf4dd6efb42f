// A program: runs @vscode/test-electron with the options on its standard input.
import { json } from 'node:stream/consumers';
import { runTests } from '@vscode/test-electron';

await runTests(await json(process.stdin));
