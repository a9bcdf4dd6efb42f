// The program behind host.mjs: a window's sessions, which take their orders over the process's channel.
import { DRIVERS } from '../conformance/drivers/index.mjs';
import { serveOrders } from './orders.mjs';
import { profileFor } from './sandbox.mjs';
import { createWindow } from './window.mjs';

let window, session;

const orders = {
  /** @param fields added to the harness's profile */
  async open({ harness, modelUrl, files, fields, env, isolated }) {
    window = createWindow(files, { real: { ...profileFor(harness, modelUrl), ...fields } });
    window.env = { ...process.env, ...env };
    // Some drivers put settings into the harness's home.
    await DRIVERS[harness].profile({ model: { url: modelUrl }, sandbox: { root: window.project.base } });
    session = await window.start({ profile: 'real' }, { isolated });
    return window.project.root;
  },
  /** Changes fields of the profile. */
  edit: (fields) => void Object.assign(window.profiles.real, fields),
  send(text, mode) {
    session.configure({ profile: 'real', mode });
    return session.send(text);
  },
  allow: () => session.gate.decide([...session.gate.approvals.keys()][0], { allow: true }),
  stop: () => session.stop(),
  async reload() {
    session = (await window.reload()).get(session.id);
  },
  state: () => ({ phase: session.phase, items: session.journal.transcript.items, log: window.log }),
};

serveOrders(orders);
