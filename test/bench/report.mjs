// Gathers the figures of a run, and prints them as the table of docs/performance.md.
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { cpus, totalmem } from 'node:os';
import { dirname } from 'node:path';
import { fileURLToPath } from 'node:url';

const FILE = fileURLToPath(new URL('../results/bench.txt', import.meta.url));

const shown = (value, unit) =>
  `${value.toLocaleString('en-US', { maximumFractionDigits: value < 10 ? 1 : 0 })} ${unit}`;

/** @param target `times` the baseline, `more` than it, or `most` with no baseline */
export function record(work, figure, { baseline, unit = 'ms', times, more, most }) {
  const ratio = () => [`${(figure / baseline).toFixed(1)} times`, `${times} times`, figure <= baseline * times];
  const excess = () => [`${shown(figure - baseline, unit)} more`, `${more} ${unit} more`, figure <= baseline + more];
  const plain = () => (most ? ['', shown(most, unit), figure <= most] : ['', '']);
  const [result, target, met] = times ? ratio() : more ? excess() : plain();
  const cells = [work, shown(figure, unit), baseline === undefined ? '' : shown(baseline, unit), result, target];
  appendFileSync(FILE, `| ${cells.join(' | ')} | ${{ true: 'yes', false: '**no**' }[met] ?? ''} |\n`);
}

export function setup() {
  mkdirSync(dirname(FILE), { recursive: true });
  rmSync(FILE, { force: true });
}

export function teardown() {
  if (!existsSync(FILE)) return;
  const machine = `${cpus().length} cores of ${cpus()[0].model}, ${Math.round(totalmem() / 2 ** 30)} GB, ${process.platform}`;
  const head = `| Work | Hitch | Baseline | Result | At most | Met |\n${'| --- '.repeat(6)}|`;
  console.log(`\n${machine}\n\n${head}\n${readFileSync(FILE, 'utf8')}`);
}
