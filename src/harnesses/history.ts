// Several CLIs resume a damaged history without a word, as an empty one. The agent would then know nothing, and Hitch
// would not send it a brief. So adapters look at the file first.
import { open } from 'node:fs/promises';
import { parseJson } from './json';

/**
 * Whether a file of JSON lines has a whole record that matches. Undefined if there is no such file.
 * @param mark matches a record that shows that somebody has spoken
 */
export async function hasRecord(file: string, mark: RegExp): Promise<boolean | undefined> {
  let handle;
  try {
    handle = await open(file);
    for await (const line of handle.readLines()) if (mark.test(line) && parseJson(line) !== undefined) return true;
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ENOENT' ? undefined : false;
  } finally {
    await handle?.close();
  }
}
