// The window's log. It masks each line, and remembers the last messages and problems whatever the level is.
import type { Direction, Level, Log } from './log';
import { MAX_OUTLINE, outlineOf, shorten } from './outline';
import type { Redactor } from './redact';

export const KEPT_MESSAGES = 200;
export const KEPT_PROBLEMS = 50;

interface Entry {
  at: number;
  text: string;
  /** Pieces of one stream that follow each other are one entry, or an answer would push out all else. */
  stream?: string;
  more: number;
}

function keep(entries: Entry[], max: number, text: string, stream?: string): void {
  const last = entries.at(-1);
  if (stream && last?.stream === stream) last.more++;
  else if (entries.push({ at: Date.now(), text, stream, more: 0 }) > max) entries.shift();
}

const lineOf = ({ at, text, more }: Entry) =>
  `${new Date(at).toISOString()} ${text}${more > 0 ? ` (and ${more} more like it)` : ''}`;

export class Logbook {
  readonly log: Log;
  private readonly messages: Entry[] = [];
  private readonly problems: Entry[] = [];

  constructor(
    private readonly channel: Pick<Log, Level>,
    private readonly redactor: Redactor,
  ) {
    const at = (level: Level) => (message: string) => this.write(level, message);
    this.log = {
      trace: at('trace'),
      debug: at('debug'),
      info: at('info'),
      warn: at('warn'),
      error: at('error'),
      wire: (peer, direction, message) => this.wire(peer, direction, message),
    };
  }

  /** Oldest first. */
  recent(): { messages: string[]; problems: string[] } {
    return { messages: this.messages.map(lineOf), problems: this.problems.map(lineOf) };
  }

  private wire(peer: string, direction: Direction, message: unknown): void {
    const { text, stream } = outlineOf(message, this.redactor);
    const way = `${direction === 'sent' ? 'to' : 'from'} ${peer}`;
    keep(this.messages, KEPT_MESSAGES, `${way}: ${text}`, stream && `${way} ${stream}`);
    this.write('trace', `${way}: ${text}`);
  }

  private write(level: Level, message: string): void {
    if (level === 'warn' || level === 'error')
      keep(this.problems, KEPT_PROBLEMS, `[${level}] ${shorten(message, this.redactor, MAX_OUTLINE)}`);
    try {
      this.channel[level](this.redactor.text(message));
    } catch {
      // The channel is disposed as soon as the window starts to close, while agents are still being stopped.
    }
  }
}
