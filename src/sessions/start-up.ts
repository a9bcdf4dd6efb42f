// An agent can write as it starts, before it has a prompt. That must not slip in between two snapshots.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { SessionChanges } from '../changes/session-changes';
import type { Emitter } from '../core/emitter';
import type { ResolvedProfile } from '../core/profile';
import { harnessById } from '../harnesses';
import type { Journal } from './journal';

/** The session whose agent starts. */
export interface Starter {
  changes: SessionChanges;
  journal: Journal;
  filesChanged: Emitter;
  deleted: boolean;
  persist(): void;
}

const WROTE =
  'Files changed while the agent started. They are listed under Changes. Undo All leaves them, since the work may be yours.';

/** Its start is known to write nothing. Hooks, plugins and MCP servers may, and Pi rearranges a project's own `.pi`. */
export function startsHarmlessly(profile: ResolvedProfile, folders: readonly string[]): boolean {
  const { harness, home, projectConfig, hooks, mcp = {} } = profile;
  const runsMore =
    home === 'user' ||
    projectConfig ||
    hooks?.before?.length ||
    Object.values(mcp).some((server) => 'command' in server);
  const hasOwnFolder = folders.some((folder) => existsSync(join(folder, `.${harness}`)));
  return Boolean(harnessById(harness)?.program) && !runsMore && !hasOwnFolder;
}

/** For a start outside a turn: what it writes is listed with the session. @throws FolderBusy */
export async function recorded<T>(session: Starter, start: () => Promise<T>, signal: AbortSignal): Promise<T> {
  const turn = randomUUID();
  try {
    return await session.changes.recordOutsideTurn(turn, start, signal);
  } finally {
    if (!session.deleted && (await session.changes.list({ turns: [turn] })).length > 0) {
      session.journal.add({ type: 'notice', level: 'warning', text: WROTE });
      session.persist();
      session.filesChanged.fire();
    }
  }
}
