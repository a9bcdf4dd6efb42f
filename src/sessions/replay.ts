// Between stored records and a transcript, where some of the records may be damaged or gone.
import type { Patch } from '../core/items';
import type { JournalRecord } from '../core/journal';
import type { Transcript } from '../core/transcript';
import { hasShape, type Shapes } from '../runtime/shape';

const DELTA = { id: 'string', delta: 'string' } as const;

/** What the fold and the page cannot do without. */
const SHAPES: Shapes<JournalRecord> = {
  created: { at: 'number', folders: 'array' },
  title: { title: 'string' },
  settings: { settings: { profile: 'string' } },
  thread: { id: 'string' },
  'turn-start': { turn: 'string', at: 'number' },
  'turn-end': { status: 'string', at: 'number' },
  text: DELTA,
  thinking: DELTA,
  'tool-output': DELTA,
  'tool-start': { id: 'string', call: { kind: 'string' } },
  'tool-end': { id: 'string', status: 'string' },
  approval: { request: { id: 'string' } },
  question: { questions: 'array' },
  plan: { todos: 'array' },
  usage: { usage: {} },
  notice: { text: 'string' },
  note: { text: 'string' },
  result: { json: 'string' },
  steer: { text: 'string' },
  queue: { messages: 'array' },
  grants: { keys: 'array' },
  comments: { comments: 'array' },
  history: { items: 'array', checkpoints: 'array' },
  'rewind-files': { paths: 'array' },
  diverged: { paths: 'array' },
  undone: { paths: 'array' },
  redone: { paths: 'array' },
};

export const isWhole = (record: object): boolean => hasShape(record, SHAPES);

/** Like `transcript.apply`, but a turn whose first or last record is lost still shows all the others. */
export function replay(transcript: Transcript, record: JournalRecord): Patch[] {
  const { turn, turns, updatedAt: at, settings } = transcript;
  let missing: JournalRecord | undefined;
  if (turn && record.type === 'turn-start') missing = { type: 'turn-end', at, status: 'stopped', cut: true };
  if (!turn && (record.type === 'text' || record.type === 'thinking' || record.type === 'tool-start')) {
    missing = { type: 'turn-start', turn: `lost-${turns.length}`, at, profile: settings?.profile ?? '' };
  }
  return missing ? [...transcript.apply(missing), ...transcript.apply(record)] : transcript.apply(record);
}

/** The records of a new journal that shows the same. Earlier rewinds can no longer be taken back from it. */
export function recordsOf(transcript: Transcript): JournalRecord[] {
  const { createdAt, folders, nature, title, settings, items, checkpoints, thread, queue, comments, turn } = transcript;
  const { result } = transcript;
  return [
    { type: 'created', at: createdAt, folders, ...nature },
    ...(title === undefined ? [] : [{ type: 'title', title } as const]),
    ...(settings ? [{ type: 'settings', settings } as const] : []),
    { type: 'history', items: structuredClone(items), checkpoints: [...checkpoints], thread },
    { type: 'queue', messages: queue },
    { type: 'comments', comments },
    ...(result === undefined ? [] : [{ type: 'result', json: result } as const]),
    ...(turn ? [{ type: 'turn-start', turn: turn.id, at: turn.at, profile: turn.profile } as const] : []),
  ];
}
