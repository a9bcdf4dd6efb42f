// Takes one turn's content into the journal: secrets masked even when split across deltas, large outputs on disk.
import type { ContentEvent } from '../core/events';
import { messageOf } from '../core/failure';
import type { Redactor } from '../core/redact';
import type { Journal } from './journal';
import { OutputFile } from './output-file';
import { Tail } from './tail';

/** How much of a tool's input or output the journal and the chat hold, in characters. */
const PREVIEW = 16_000;

type Delta = Extract<ContentEvent, { delta: string }>;

interface Output {
  preview: string;
  /** Both are made once the preview is full. */
  file?: OutputFile;
  tail?: Tail;
  bytes: number;
}

export class Content {
  private readonly held = new Map<string, Delta>();
  private readonly outputs = new Map<string, Output>();

  constructor(
    private readonly dir: string,
    private readonly journal: Journal,
    private readonly redactor: Redactor,
    /** Gets the agent's own words, not a sub-agent's. */
    private readonly onText: (text: string) => void,
  ) {}

  add(event: ContentEvent): void {
    if ('delta' in event) {
      const key = `${event.type}:${event.id}`;
      // A block that another follows is complete.
      if (event.type !== 'tool-output') this.release((other) => other.type !== 'tool-output' && other.id !== event.id);
      const [safe, rest] = this.redactor.split((this.held.get(key)?.delta ?? '') + event.delta);
      if (rest) this.held.set(key, { ...event, delta: rest });
      else this.held.delete(key);
      return this.pass({ ...event, delta: safe });
    }
    if (event.type !== 'usage' && event.type !== 'limits') {
      this.release((other) => other.type !== 'tool-output' || (event.type === 'tool-end' && other.id === event.id));
    }
    if (event.type === 'tool-end') return this.endTool(event);
    if (event.type === 'tool-start' && (event.call.input?.length ?? 0) > PREVIEW) {
      const input = `${this.redactor.text(event.call.input ?? '').slice(0, PREVIEW)}\n…`;
      return this.journal.stream({ ...event, call: { ...event.call, input } });
    }
    this.journal.stream(event);
  }

  /** Lets out the ends of text that were held back. By default all, of tools that never ended too: the turn is over. */
  release(which?: (delta: Delta) => boolean): void {
    for (const [key, delta] of this.held) {
      if (which && !which(delta)) continue;
      this.held.delete(key);
      this.pass(delta);
    }
    if (!which) for (const id of this.outputs.keys()) this.close(id);
  }

  private pass(event: Delta): void {
    if (!event.delta) return;
    if (event.type === 'tool-output') {
      const delta = this.collect(event.id, event.delta);
      if (delta) this.journal.stream({ ...event, delta });
      return;
    }
    this.journal.stream(event);
    if (event.type === 'text' && !event.parent) this.onText(event.delta);
  }

  private endTool(event: Extract<ContentEvent, { type: 'tool-end' }>): void {
    const { id } = event;
    const whole = event.output === undefined ? undefined : this.redactor.text(event.output);
    const output = whole?.slice(0, PREVIEW);
    const streamed = this.outputs.get(id);
    // The whole output replaces the deltas, unless the harness has cut it shorter than they were.
    if (whole !== undefined && (!streamed?.file || Buffer.byteLength(whole) > streamed.bytes)) {
      streamed?.tail?.end();
      this.outputs.set(id, { preview: '', bytes: 0 });
      this.collect(id, whole);
    } else if (output !== undefined && output !== streamed?.preview) streamed?.tail?.detach();
    this.close(id);
    this.journal.stream({ ...event, output });
  }

  private close(id: string): void {
    this.outputs.get(id)?.tail?.end();
    this.announce(id);
    this.outputs.delete(id);
  }

  /** Returns the part of `text` that fits in the preview. */
  private collect(id: string, text: string): string {
    const output = this.outputs.get(id) ?? { preview: '', bytes: 0 };
    this.outputs.set(id, output);
    const shown = text.slice(0, PREVIEW - output.preview.length);
    output.bytes += Buffer.byteLength(text);
    if (output.file) output.file.add(text);
    else if (shown.length < text.length) {
      output.file = new OutputFile(this.dir, (error) => {
        const text = `A tool's whole output cannot be saved (${messageOf(error)}). Hitch keeps trying while the window is open.`;
        this.journal.stream({ type: 'notice', level: 'warning', text });
      });
      output.file.add(output.preview + text);
      output.tail = new Tail((end) => this.journal.stream({ type: 'output-tail', id, text: end }));
      this.announce(id);
    }
    output.tail?.add(text.slice(shown.length));
    output.preview += shown;
    return shown;
  }

  private announce(id: string): void {
    const { file, bytes = 0 } = this.outputs.get(id) ?? {};
    if (file) this.journal.stream({ type: 'output-file', id, file: file.name, bytes });
  }
}
