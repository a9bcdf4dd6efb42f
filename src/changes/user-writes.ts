// Puts what the user writes in the editor during a turn into the ledger, so that it is not taken for the session's.
import { readFile } from './disk';
import type { Folder } from './folder';
import type { TurnRef } from './records';
import { stateIn } from './snapshot';
import { isUncaptured, sameState, stateOf, type Content, type FileState, type Uncaptured } from './state';

const state = (side: Content | Uncaptured | null) => (isUncaptured(side) ? side : stateOf(side));

/** Whether the turn's first snapshot had the file like this already, and the turn has not changed it since. */
function beganWith({ ledger, latest }: Folder, { session, turn }: TurnRef, path: string, after: FileState): boolean {
  const seen = stateIn(latest.snapshot, path);
  const changed = ledger.openRuns(session, path, true).some((run) => run.turn === turn);
  return seen !== undefined && sameState(seen, after) && !changed;
}

/**
 * Call before the editor writes or removes these files, and the result once it has.
 * @param own the turn that this window is recording. Without it, the turn is another window's or is just beginning, and
 * a snapshot may come between. The next one then sets the owners right.
 */
export function noteUserWrites(folder: Folder, files: string[], own?: TurnRef): () => Promise<void> {
  const read = (file: string) => readFile(file, folder.limits().maxFileBytes);
  // What is not listed in a copy is never applied.
  const owner = folder.isCopy ? 'unknown' : 'user';
  const earlier = files.map((file) => ({ file, from: read(file) }));

  return () => {
    const writes = earlier.map(({ file, from }) => ({ path: folder.relative(file), from, to: read(file) }));
    return folder.locked(async () => {
      const { ledger, latest, store } = folder;
      const turn = own ?? ledger.openTurn;
      if (!turn) return;
      if (!own) await latest.refresh();
      const sides = writes.flatMap(({ from, to }) => [from, to]);
      await store.put(sides.flatMap((side) => (side && 'bytes' in side ? [side.bytes] : [])));
      ledger.append(
        writes.flatMap(({ path, from, to }) => {
          const [before, after] = [state(from), state(to)];
          if (sameState(before, after) || (!own && beganWith(folder, turn, path, after))) return [];
          return { type: 'change', id: ledger.nextId(), at: Date.now(), owner, ...turn, path, before, after };
        }),
      );
    });
  };
}
