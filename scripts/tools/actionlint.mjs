import { join } from 'node:path';
import { onPath } from '../lib/process.mjs';
import { CACHE, fetchFromFirst, installFromCondaForge, isFetched } from './sources.mjs';

const VERSION = '1.7.12';
const FOLDER = join(CACHE, `actionlint-${VERSION}`);

// On Windows, conda may put programs below Library.
const found = () => onPath('actionlint', isFetched(FOLDER) ? [join(FOLDER, 'bin'), join(FOLDER, 'Library/bin')] : []);

/** The path of an actionlint. Fetches one if there is none. */
export async function findActionlint() {
  return (
    found() ??
    fetchFromFirst(
      'actionlint',
      { 'conda-forge': () => installFromCondaForge(FOLDER, `actionlint=${VERSION}`).then(found) },
      'Install actionlint or micromamba.',
    )
  );
}
