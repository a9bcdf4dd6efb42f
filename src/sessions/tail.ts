// The end of an output that has outgrown the journal. Every report is a record for good, so they are short, and come
// more rarely the longer a command runs.
import { GAP } from '../core/items';

/** In characters. */
const LENGTH = { live: 800, final: 4000 };
const PAUSE_MS = { least: 400, most: 10_000 };
/** The pause is this share of the time so far. */
const PAUSE_SHARE = 1 / 25;

export class Tail {
  private text = '';
  /** Whether something is missing between the start of the output and `text`. */
  private detached = false;
  private reported = '';
  private timer: NodeJS.Timeout | undefined;
  private readonly since = Date.now();

  constructor(private readonly report: (text: string) => void) {}

  add(more: string): void {
    this.detached ||= this.text.length + more.length > LENGTH.final;
    this.text = (this.text + more.slice(-LENGTH.final)).slice(-LENGTH.final);
    const pause = Math.min(PAUSE_MS.most, Math.max(PAUSE_MS.least, (Date.now() - this.since) * PAUSE_SHARE));
    this.timer ??= setTimeout(() => this.tell(LENGTH.live), pause);
  }

  /** The start that is shown is no longer the one that this follows on from. */
  detach(): void {
    this.detached = true;
  }

  end(): void {
    this.tell(LENGTH.final);
  }

  private tell(length: number): void {
    clearTimeout(this.timer);
    this.timer = undefined;
    const whole = !this.detached && this.text.length <= length;
    const text = whole ? this.text : GAP + fromCleanStart(this.text.slice(-length));
    if (text !== this.reported) this.report(text);
    this.reported = text;
  }
}

/** A cut may fall inside a line, an escape sequence or a character. */
function fromCleanStart(text: string): string {
  const line = text.trimEnd().search(/[\r\n]/);
  if (line >= 0) return text.slice(line).replace(/^\r?\n?/, '');
  return text.slice(Math.max(0, text.indexOf('\x1b'))).replace(/^[\udc00-\udfff]/, '');
}
