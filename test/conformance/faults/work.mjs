// The commands that the agent runs in the fault test: `node work.mjs <edit|daemon> <round>`, in the workspace.
import { spawn } from 'node:child_process';
import * as fs from 'node:fs';

const [job, round] = process.argv.slice(2);

if (job === 'daemon') {
  // In a process group of its own, and an orphan as soon as this ends. It goes by itself if the test fails.
  spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120_000)'], { detached: true, stdio: 'ignore' }).unref();
} else {
  for (const name of ['crlf.txt', 'latin.txt', 'untracked.txt']) fs.appendFileSync(name, `round ${round}\n`);
  fs.writeFileSync('logo.bin', Buffer.from([0, 255, Number(round)]));
  fs.chmodSync('run.sh', 0o644);
  fs.rmSync('gone.txt');
  fs.renameSync('src/0.txt', 'src/moved.txt');
  for (let i = 1; i < 30; i++) fs.writeFileSync(`src/${i}.txt`, `round ${round}\n`);
  console.log('changed\n'.repeat(3000));
}
