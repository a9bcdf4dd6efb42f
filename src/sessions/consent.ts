// Some harnesses run a repository's own code whatever the profile says. The user is asked before one starts.
import { createHash, randomUUID, type Hash } from 'node:crypto';
import { createReadStream, existsSync } from 'node:fs';
import { mkdir, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import type { ApprovalRequest } from '../core/approval';
import { FailureError } from '../core/failure';
import { shownPath } from '../core/paths';
import type { ResolvedProfile } from '../core/profile';
import { harnessById, unaskedFiles } from '../harnesses';
import { realPath } from '../runtime/paths';
import type { SessionHost } from './host';

export type Confirm = (request: ApprovalRequest) => Promise<boolean>;

async function addContent(hash: Hash, path: string, seen: Set<string>): Promise<void> {
  const stats = await stat(path).catch(() => undefined);
  hash.update(JSON.stringify([path, stats?.isFile() && stats.size]));
  if (stats?.isFile()) for await (const chunk of createReadStream(path)) hash.update(chunk as Buffer);
  // A link may lead back to a folder above it.
  if (!stats?.isDirectory() || seen.has(realPath(path))) return;
  seen.add(realPath(path));
  for (const name of (await readdir(path)).sort()) await addContent(hash, join(path, name), seen);
}

/** The files that wait for a yes, and the empty file that will stand for it. */
export async function missingConsent(host: SessionHost, profile: ResolvedProfile, folders: readonly string[]) {
  const files = (await unaskedFiles(profile, folders)).toSorted();
  if (files.length === 0) return undefined;
  const hash = createHash('sha256').update(JSON.stringify([profile.harness, folders[0]]));
  for (const file of files) await addContent(hash, file, new Set());
  const mark = join(host.folders.storage, 'consents', `1-${hash.digest('hex')}`);
  return existsSync(mark) ? undefined : { files, mark };
}

/** @param confirm absent where nobody can be asked @throws FailureError if the user says no */
export async function requireConsent(
  host: SessionHost,
  profile: ResolvedProfile,
  folders: readonly string[],
  confirm: Confirm | undefined,
): Promise<void> {
  const name = harnessById(profile.harness)?.name;
  // The files may change while the question is open, and then the answer was about other code.
  for (let missing; (missing = await missingConsent(host, profile, folders));) {
    const files = missing.files.map((path) => ({ path, label: shownPath(folders, path) }));
    const allowed = await confirm?.({
      id: randomUUID(),
      kind: 'other',
      title: `Let ${name} run this repository's code?`,
      detail: `${name} runs these files as it starts, with all your rights and in every mode. Hitch asks again if they change.`,
      files,
      fromHitch: true,
    });
    if (!allowed) {
      const labels = files.map(({ label }) => label).join(', ');
      throw new FailureError({
        kind: 'untrusted',
        message: `${name} was not started, because it would run ${labels}. Choose another agent, or send the prompt again and allow that.`,
      });
    }
    await mkdir(dirname(missing.mark), { recursive: true });
    await writeFile(missing.mark, '');
  }
}
