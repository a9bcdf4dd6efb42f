import * as fs from 'node:fs';
import { it } from 'vitest';
import { openRig } from './rig.mjs';
import { startProf, stopProf } from '/tmp/team/lead/prof.mjs';
it('tmp2', async () => {
  const { ui, settle, enter, inHost, command } = await openRig();
  await ui.openChat();
  const browser = ui.page.context().browser();
  let i = 0;
  for (const prompt of ['code 40', 'code 400', 'stream 20000', 'bigout 10', 'code 400']) {
    await command('hitch.newSession');
    await ui.welcomed();
    await ui.turn('say Ready.');
    await ui.message().fill(`${prompt} #end`);
    await settle();
    await browser.startTracing(ui.page, {
      path: `/tmp/team/lead/t${i}.json`,
      categories: ['devtools.timeline', 'disabled-by-default-devtools.timeline'],
    });
    await inHost(startProf);
    await enter('LOAD-DONE end');
    await ui.idle();
    fs.writeFileSync(`/tmp/team/lead/q${i++}.json`, JSON.stringify(await inHost(stopProf)));
    await browser.stopTracing();
  }
});
