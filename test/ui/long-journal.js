// Makes a stored session as long as one of months.
import { appendFileSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { repeat, sections } from './page/samples.js';

/** About 80 KB: ten commands, and an answer in the pieces that it streamed in. */
function turn(n) {
  const call = (id) => [
    { type: 'tool-start', id, call: { kind: 'command', title: 'Run', subject: 'npm test' } },
    { type: 'tool-end', id, status: 'completed', output: 'ok: a test that passed\n'.repeat(270) },
  ];
  const pieces = `${sections(20)}The end of answer ${n}.`.match(/[^]{1,80}/g);
  const records = [
    { type: 'turn-start', turn: `turn-${n}`, at: n, profile: 'load', prompt: `Task ${n}` },
    ...repeat(10, (id) => call(`call-${id}`)).flat(),
    ...pieces.map((delta) => ({ type: 'text', id: 'answer', delta })),
    { type: 'turn-end', at: n + 1, status: 'completed' },
  ];
  return records.map((record) => `${JSON.stringify(record)}\n`).join('');
}

/** Adds turns to the journal that holds `words`, and returns its size. */
export function lengthenJournal(userDataDir, words, turns) {
  const storage = join(userDataDir, 'User', 'globalStorage', 'hitch-agents.hitch', 'sessions');
  const journal = readdirSync(storage, { recursive: true })
    .map((name) => join(storage, name))
    .find((file) => file.endsWith('journal.jsonl') && readFileSync(file, 'utf8').includes(words));
  appendFileSync(journal, repeat(turns, turn).join(''));
  return statSync(journal).size;
}
