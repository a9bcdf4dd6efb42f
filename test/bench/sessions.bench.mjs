import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { lengthenJournal } from '../ui/long-journal.js';
import { record } from './report.mjs';
import { median, openRig, repeat } from './rig.mjs';

function sessionDirs(storage) {
  const home = join(storage, 'sessions', fs.readdirSync(join(storage, 'sessions'))[0]);
  return fs
    .readdirSync(home, { withFileTypes: true })
    .flatMap((entry) => (entry.isDirectory() ? join(home, entry.name) : []));
}

it('opening a session', async () => {
  const { ui, storage, command, settle, watchFor } = await openRig();
  await ui.openChat();
  const sessions = [];
  for (const [name, turns] of [
    ['Long', 510],
    ['Short', 51],
  ]) {
    await ui.turn(`say ${name}-one`);
    await ui.newSession();
    const size = lengthenJournal(ui.userDataDir, `${name}-one`, turns);
    const dir = sessionDirs(storage).find((each) => fs.statSync(join(each, 'journal.jsonl')).size === size);
    sessions.push({ id: dir.split('/').at(-1), turns, size });
  }
  expect(sessions[0].size).toBeGreaterThan(40e6);
  await ui.turn('say Shown at the start');

  async function open({ id, turns }) {
    await ui.reloadWindow();
    await ui.sees('Shown at the start');
    await settle();
    const [painted, start] = [await watchFor(`The end of answer ${turns}.`), Date.now()];
    await command('hitch.openSession', id);
    const times = [Date.now() - start, (await painted()) - start];
    await command(
      'hitch.openSession',
      sessionDirs(storage)
        .map((dir) => dir.split('/').at(-1))
        .find((each) => !sessions.some((session) => session.id === each)),
    );
    await ui.sees('Shown at the start');
    return times;
  }
  // The first window after the lengthening has summaries to mend.
  await open(sessions[0]);
  const runs = await repeat(async () => [await open(sessions[0]), await open(sessions[1])]);
  const of = (size, what) => median(runs.map((run) => run[size][what]));
  record('Opening a 40 MB session, until its end is painted; 4 MB', of(0, 1), { baseline: of(1, 1), times: 2 });
  record('The same, until it takes a prompt', of(0, 0), { baseline: of(1, 0) });
});

it('listing sessions', async () => {
  const { ui, storage, command, settle } = await openRig();
  await ui.openChat();
  await ui.turn('say Listed');
  await command('workbench.action.closeAuxiliaryBar');
  const [first] = sessionDirs(storage);

  async function list(count) {
    for (let have = sessionDirs(storage).length; have < count; have++)
      fs.cpSync(first, join(first, '..', randomUUID()), { recursive: true });
    const once = async () => {
      // Without the mark the window would load Hitch ahead of the clock, in some runs only.
      await expect.poll(() => fs.existsSync(join(first, '..', 'quiet')), { timeout: 20_000 }).toBe(true);
      await command('workbench.view.explorer');
      await ui.reload();
      await settle();
      const start = Date.now();
      const shown = ui.page.waitForFunction(
        () => globalThis.document.querySelector('[aria-label^="say Listed"]') && Date.now(),
      );
      await command('hitch.sessions.focus');
      return (await (await shown).jsonValue()) - start;
    };
    return median(await repeat(once));
  }
  const baseline = await list(100);
  expect(baseline).toBeGreaterThan(0);
  record('Listing 1,000 sessions; 100', await list(1000), { baseline, times: 2 });
});
