// Full-text search over stored sessions. A journal is folded like a transcript, which joins streamed words and drops
// what was rewound, a piece at a time and without opening its session.
import { statSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../core/failure';
import type { Item } from '../core/items';
import { shownPath } from '../core/paths';
import type { Redactor } from '../core/redact';
import { Transcript } from '../core/transcript';
import { Pace } from '../runtime/pace';
import { journalFile, journalPath } from './journal';
import { replay } from './replay';
import type { Session } from './session';

/** How much text is kept from one keystroke to the next. The rest is read again when needed. */
const KEPT_CHARACTERS = 16_000_000;
const [BEFORE, AFTER] = [40, 120];

/** In the order in which they are preferred as the place of a hit. */
const PLACES = ['prompt', 'answer', 'tool call', 'title'] as const;

interface Passage {
  place: (typeof PLACES)[number];
  /** Its index in the transcript. A title has none. */
  row?: number;
  text: string;
}

export interface Hit extends Omit<Passage, 'text'> {
  /** The text that matched, as it stands there. */
  match: string;
  snippet: string;
}

export interface Finding {
  session: Session;
  hit?: Hit;
  /** Why some or all of the session could not be searched. */
  problem?: string;
}

/** What is known of a journal while it has this size. */
interface Known {
  bytes: number;
  passages?: Passage[];
  problem?: string;
  /** Words that are not in it, and so neither is any word that holds one of them. */
  absent: string[];
}

function passageOf(item: Item, folders: string[]): Omit<Passage, 'row'> | undefined {
  switch (item.kind) {
    case 'prompt':
    case 'steer':
      return { place: 'prompt', text: item.text };
    case 'text':
      return { place: 'answer', text: item.text };
    case 'approval':
      return item.request.kind === 'plan' ? { place: 'answer', text: item.request.detail ?? '' } : undefined;
    case 'tool': {
      const { title, subject, paths = [], input } = item.call;
      const names = paths.map((path) => shownPath(folders, path));
      const parts = new Set([title, subject, ...names, input, item.output, item.tail]);
      return { place: 'tool call', text: [...parts].filter(Boolean).join('\n') };
    }
    default:
      return undefined;
  }
}

const lengthOf = (passages: Passage[] = []) => passages.reduce((sum, { text }) => sum + text.length, 0);

const patternOf = (words: string[]) =>
  new RegExp(words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('\\s+'), 'iu');

function snippetOf(text: string, from: number, to: number): string {
  const [start, end] = [Math.max(0, from - BEFORE), to + AFTER];
  // A cut may fall inside a surrogate pair.
  const cut = text.slice(start, end).replace(/\p{Surrogate}/gu, '');
  return `${start > 0 ? '…' : ''}${cut.replace(/\s+/g, ' ').trim()}${end < text.length ? '…' : ''}`;
}

async function firstHit(passages: Passage[], words: string[], pace: Pace): Promise<Hit | undefined> {
  const pattern = patternOf(words);
  for (const { place, row, text } of passages) {
    if (pace.due) await pace.rest();
    const found = pattern.exec(text);
    if (!found) continue;
    const snippet = snippetOf(text, found.index, found.index + found[0].length);
    // Copied, since a slice of a string keeps all of that string in memory.
    return structuredClone({ place, row, match: found[0], snippet });
  }
  return undefined;
}

/** One for each search box: it remembers what it has read for as long as the user types. */
export class SessionSearch {
  private readonly known = new Map<Session, Known>();
  private kept = 0;

  constructor(private readonly redactor: Redactor) {}

  /**
   * The sessions that hold every word of the query, in any case and order, and those that have a problem.
   * @throws only once `signal` is aborted
   */
  async *find(sessions: Session[], query: string, signal: AbortSignal): AsyncGenerator<Finding> {
    const words = query.split(/\s+/).filter(Boolean);
    if (words.length === 0) return;
    const pace = new Pace(signal);
    for (const session of sessions) {
      if (pace.due) await pace.rest();
      signal.throwIfAborted();
      if (session.ephemeral) continue;
      let finding: Finding;
      try {
        const known = this.knownOf(session);
        finding = { session, hit: await this.hitIn(session, known, words, pace), problem: known.problem };
      } catch (error) {
        finding = { session, problem: messageOf(error) };
      }
      signal.throwIfAborted();
      if (finding.hit ?? finding.problem) yield finding;
    }
  }

  private knownOf(session: Session): Known {
    const bytes = statSync(journalPath(session.dir)).size;
    const old = this.known.get(session);
    if (old?.bytes === bytes) return old;
    this.kept -= lengthOf(old?.passages);
    const known = { bytes, absent: [] };
    this.known.set(session, known);
    return known;
  }

  private async hitIn(session: Session, known: Known, words: string[], pace: Pace): Promise<Hit | undefined> {
    if (known.absent.some((absent) => words.some((word) => word.includes(absent)))) return undefined;
    const passages = known.passages ?? (await this.read(session, known, pace));
    let longest: Hit | undefined;
    for (const word of words) {
      const hit = await firstHit(passages, [word], pace);
      if (!hit) return void known.absent.push(word);
      if (hit.match.length > (longest?.match.length ?? 0)) longest = hit;
    }
    return (words.length > 1 ? await firstHit(passages, words, pace) : undefined) ?? longest;
  }

  private async read({ dir }: Session, known: Known, pace: Pace): Promise<Passage[]> {
    const log = journalFile(dir);
    const transcript = new Transcript();
    for (let more = true; more;) {
      if (pace.due) await pace.rest();
      const piece = log.readPiece();
      for (const record of piece.records) replay(transcript, record);
      more = piece.more;
    }
    if (log.damaged > 0) known.problem = `${log.file} is damaged. The lines that could be read were searched.`;

    // A secret may have become known since the journal was written.
    const clean = (text: string) => this.redactor.text(stripVTControlCharacters(text));
    const passages: Passage[] = [{ place: 'title', text: clean(transcript.title ?? '') }];
    for (const [row, item] of transcript.items.entries()) {
      if (pace.due) await pace.rest();
      const passage = passageOf(item, transcript.folders);
      if (passage) passages.push({ place: passage.place, row, text: clean(passage.text) });
    }
    passages.sort((a, b) => PLACES.indexOf(a.place) - PLACES.indexOf(b.place));
    const length = lengthOf(passages);
    if (this.kept + length <= KEPT_CHARACTERS) [known.passages, this.kept] = [passages, this.kept + length];
    return passages;
  }
}
