// A new session with another's conversation. No file changes, and pending changes stay behind.
import { cp } from 'node:fs/promises';
import { inCopy, originOf } from '../changes/copies/layout';
import { describeRewind, type Item } from '../core/items';
import { outputPath } from './output-file';
import { filesChangedBy, rewindScope } from './rewind';
import type { Session } from './session';
import type { Sessions } from './sessions';

/** The number comes first, since lists cut a long title short. */
function titleFor(sessions: Sessions, { title }: Session): string {
  const taken = new Set(sessions.list().map((session) => session.title));
  let name = `Fork of ${title}`;
  for (let number = 2; taken.has(name); number++) name = `Fork ${number} of ${title}`;
  return name;
}

function inherited(item: Item, moved: (path: string) => string): Item {
  // Only the session that made a rewind can take it back.
  if (item.kind === 'rewound') return { kind: 'notice', level: 'info', text: describeRewind(item) };
  if (item.kind !== 'tool' || !item.call.paths) return item;
  const diffs = item.diffs?.map((diff) => ({ ...diff, path: moved(diff.path) }));
  return { ...item, call: { ...item.call, paths: item.call.paths.map(moved) }, ...(diffs && { diffs }) };
}

/** Up to a prompt, or all that has ended. The fork of an isolated session gets a new copy of the user's files. */
export async function fork(sessions: Sessions, session: Session, turn?: string, isolated = session.copy !== undefined) {
  const { transcript } = session.journal;
  const home = sessions.homeOf(session);
  const history = transcript.before(turn);
  if (!home || !history) throw new Error('That prompt is no longer part of the conversation.');
  if (session.ephemeral) throw new Error('This session leaves no history, so it cannot be forked.');
  const cutAt = turn ?? transcript.turn?.id;
  const news = transcript.untold.news(cutAt);
  const later = cutAt === undefined ? [] : await filesChangedBy(session, rewindScope(transcript, cutAt));
  const leftBehind = session.copy ? (await session.changes.list()).map(({ path }) => path) : [];

  const { parent, readOnly } = session.summary;
  const kin = readOnly && { parent, readOnly };
  const created = sessions.create({ home, folders: session.origins, settings: session.settings, isolated, ...kin });
  const moved = (path: string) => {
    const origin = (session.copy && originOf(session.copy.layout, path)) ?? path;
    return (created.copy && inCopy(created.copy.layout, origin)) ?? origin;
  };
  const items = history.items.map((item) => inherited(item, moved));
  // A harness's own conversation belongs to the folder that it was held in.
  const checkpoints = history.checkpoints.map(({ turn, index }) => ({ turn, index }));
  created.journal.add({ type: 'history', ...(created.copy ? { checkpoints } : history), items });
  for (const text of news.notes) created.journal.add({ type: 'note', text });
  for (const type of ['diverged', 'undone', 'redone'] as const) {
    const paths = type === 'diverged' ? [...news.diverged, ...later, ...leftBehind] : news[type];
    if (paths.length > 0) created.journal.add({ type, paths: paths.map(moved) });
  }
  created.rename(titleFor(sessions, session));
  created.persist();
  for (const item of items) {
    if ('attachments' in item) await sessions.host.attachments.keep(item.attachments ?? [], created.dir, session.dir);
    const file = item.kind === 'tool' && item.outputFile?.file;
    if (file) await cp(outputPath(session.dir, file), outputPath(created.dir, file)).catch(() => undefined);
  }
  return created;
}

/** The prompt of the last turn, if its profile's environment could not reach the folder. */
function unreachablePrompt({ phase, copy, journal }: Session) {
  const { items } = journal.transcript;
  const end = phase === 'idle' && !copy ? items.findLast((item) => item.kind === 'end')?.end : undefined;
  const wantsCopy = end?.status === 'failed' && end.error.fixes?.some(({ action }) => action === 'isolate');
  return wantsCopy ? items.findLast((item) => item.kind === 'prompt') : undefined;
}

/** The prompt of a turn that waits for another's to leave the folder. */
export function waitingPrompt({ phase, gate, journal, copy, ephemeral, summary }: Session) {
  if (phase !== 'queued' || !gate || copy || ephemeral || summary.readOnly) return undefined;
  const { turn, items } = journal.transcript;
  const first = turn && items[turn.from.index];
  return first?.kind === 'prompt' ? first : undefined;
}

/**
 * Takes that prompt, and the messages queued behind it, to an isolated fork. The caller sends it there.
 * `isEmpty`: the old session holds nothing else.
 */
export async function moveToCopy(sessions: Sessions, session: Session) {
  const prompt = waitingPrompt(session) ?? unreachablePrompt(session);
  if (!prompt) return undefined;
  const { journal } = session;
  const created = await session.betweenTurns(() => fork(sessions, session, prompt.turn, true));
  if (!created) return undefined;
  const { queue, checkpoints, turns } = journal.transcript;
  for (const { attachments = [] } of [prompt, ...queue])
    await sessions.host.attachments.keep(attachments, created.dir, session.dir);
  created.journal.add({ type: 'queue', messages: queue });
  journal.add({ type: 'queue', messages: [] });
  const isEmpty = checkpoints.length === 1 && turns.length === 1;
  if (isEmpty) created.rename(session.title);
  journal.add({
    type: 'notice',
    level: 'info',
    text: `This prompt went on in the isolated session "${created.title}".`,
  });
  return { created, isEmpty, message: { text: prompt.text, attachments: prompt.attachments } };
}
