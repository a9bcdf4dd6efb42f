// The host that the fault test kills: a window's sessions, on a folder and a storage that outlast it.
import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { Journal } from '../../../src/sessions/journal';
import { serveOrders } from '../../support/orders.mjs';
import { createWindow } from '../../support/window.mjs';

let window, session;

/** Notes what a chat page would be sent, at once and apart from the journal, from the first record on. */
function watch(file) {
  const { journal } = session;
  const note = (message) => appendFileSync(file, `\n${JSON.stringify(message)}`);
  const reset = () => note({ items: journal.transcript.items });
  reset();
  journal.replaced.on(reset);
  journal.patched.on((patches) => note({ patches }));
}

serveOrders({
  async open({ base, profile }) {
    window = createWindow({}, { agent: profile }, base);
    window.env = { ...process.env };
    [session] = (await window.open()).list();
    session ??= await window.start({ profile: 'agent', mode: 'auto' });
    session.persist();
    watch(join(base, 'shown.jsonl'));
    return session.dir;
  },
  send: (text) => session.send(text),
  /** As the editor saves a file. */
  async save(name, text) {
    const saved = window.project.folders.userWrites([window.project.path(name)]);
    window.project.write(name, text);
    await saved();
  },
  rest: () => session.rest(),
  started: () => window.log.flatMap((line) => /^Started .* \((\d+)\)/.exec(line)?.[1] ?? []).map(Number),
  async settled() {
    const { ledger } = window.project.folders.get(window.project.root);
    await ledger.catchUp();
    return session.phase === 'idle' && !ledger.openTurn;
  },
  pending: async () => (await session.changes.list()).map(({ path }) => window.project.name(path)),
  undo: (options) => session.review.undo(options),
  keep: () => session.review.keep(),
  undos: () => session.changes.undos().map(({ op }) => op),
  redo: (op) => session.review.redo(op),
  /** As a new window would read them. */
  stored: () => new Journal(session.dir, session.host.redactor, session.host.log).transcript.items,
  close: () => window.sessions.shutDown(),
});
