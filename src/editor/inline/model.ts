// Keeps the marks of the documents on screen up to date, as files change and as the user types.
import { window, workspace, type TextDocument, type TextEditor } from 'vscode';
import { Emitter } from '../../core/emitter';
import { messageOf } from '../../core/failure';
import type { Hitch } from '../hitch';
import type { FileTarget, Pending } from '../pending';
import { pathOf, showsChanges } from '../uris';
import { mark, type Mark, type Marked, type Stop } from './marks';

const NOTHING: Marked = { marks: [], stops: [] };
const MIN_PAUSE_MS = 60;
/** Lenses and ghost text cost the editor much, so only the hunks on screen have them, and this many on either side. */
const MARGIN = 20;
/** Folding can put any number of them on screen. */
const MAX_DRAWN = 200;

interface State {
  version: string;
  targets: FileTarget[];
  marked: Promise<Marked>;
  done?: Marked;
}

/** A deletion at the end of a file stands below its last line. */
export const lineOf = ({ start }: Mark, { lineCount }: TextDocument): number => Math.min(start, lineCount - 1);

/** The marks near what the editor shows. It moves in steps, so that most scrolling changes nothing. */
export function nearScreen<T extends Mark>(marks: T[], editor: TextEditor | undefined): { from: number; marks: T[] } {
  const stepAt = (line = 0) =>
    Math.floor(
      Math.max(
        0,
        marks.findLastIndex(({ start }) => start <= line),
      ) / MARGIN,
    );
  const shown = editor?.visibleRanges;
  const from = Math.max(0, stepAt(shown?.[0]?.start.line) - 1) * MARGIN;
  const to = (stepAt(shown?.at(-1)?.end.line) + 2) * MARGIN;
  return { from, marks: marks.slice(from, Math.min(to, from + MAX_DRAWN)) };
}

/** The stop that keys act on: the one at the cursor, or else the nearest on screen. */
export function currentStop(stops: Stop[], { document, selection, visibleRanges }: TextEditor, line?: number) {
  const at = line ?? selection.active.line;
  const span = (stop: Stop) => [lineOf(stop, document), Math.max(stop.end - 1, lineOf(stop, document))] as const;
  const distance = (stop: Stop) => Math.max(0, span(stop)[0] - at, at - span(stop)[1]);
  const isShown = (stop: Stop) =>
    visibleRanges.some(({ start, end }) => span(stop)[0] <= end.line && start.line <= span(stop)[1]);
  const near = stops.filter((stop) => distance(stop) === 0 || isShown(stop) || !stop.parts);
  return near.sort((a, b) => distance(a) - distance(b) || b.start - a.start)[0];
}

export class InlineModel {
  /** The marks of a document on screen are different, or the part of them that is near the screen. */
  readonly changed = new Emitter<TextDocument>();
  private readonly states = new WeakMap<TextDocument, State>();
  private readonly windows = new WeakMap<TextEditor, string>();
  private timer: NodeJS.Timeout | undefined;
  private pause = MIN_PAUSE_MS;

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
  ) {
    const update = () => this.update();
    hitch.own(
      pending.refreshed.on(update),
      window.onDidChangeVisibleTextEditors(update),
      workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.states.has(document)) return;
        clearTimeout(this.timer);
        this.timer = setTimeout(update, this.pause);
      }),
      window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.onScroll(textEditor)),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** As last worked out. */
  known(document: TextDocument): Marked {
    return this.states.get(document)?.done ?? NOTHING;
  }

  /** For the text as it is now. */
  async of(document: TextDocument): Promise<Marked> {
    for (;;) {
      const state = this.stateOf(document);
      const marked = (await state?.marked) ?? NOTHING;
      if (state === this.stateOf(document)) return marked;
    }
  }

  private stateOf(document: TextDocument): State | undefined {
    const { uri, encoding, isClosed } = document;
    const open = showsChanges(uri) && !isClosed && this.pending.sessions().length > 0;
    const targets = open ? this.pending.at(pathOf(uri)) : [];
    const [old, version] = [this.states.get(document), `${document.version} ${encoding}`];
    if (targets.length === 0) {
      if (this.states.delete(document)) this.changed.fire(document);
      return undefined;
    }
    const same =
      old?.targets.length === targets.length && targets.every(({ file }, i) => file === old.targets[i]?.file);
    if (same && old.version === version) return old;

    const state: State = { version, targets, marked: this.work(document, targets), done: old?.done };
    this.states.set(document, state);
    void state.marked.then((marked) => {
      // Marks for older text would land on the wrong lines. The editor moves the drawn ones along meanwhile.
      if (this.states.get(document) !== state || version !== `${document.version} ${encoding}`) return;
      state.done = marked;
      this.changed.fire(document);
    });
    return state;
  }

  private async work(document: TextDocument, targets: FileTarget[]): Promise<Marked> {
    const start = performance.now();
    try {
      return await mark(document, targets);
    } catch (error) {
      this.hitch.host.log.warn(`The changes in ${document.uri.fsPath} cannot be shown inline: ${messageOf(error)}`);
      return NOTHING;
    } finally {
      this.pause = Math.min(1000, Math.max(MIN_PAUSE_MS, 2 * (performance.now() - start)));
    }
  }

  private update(): void {
    for (const { document } of window.visibleTextEditors) this.stateOf(document);
  }

  private onScroll(editor: TextEditor): void {
    const all = this.known(editor.document).marks;
    const { from, marks } = nearScreen(all, editor);
    const drawn = marks.length === all.length ? '' : `${from} ${marks.length}`;
    if ((this.windows.get(editor) ?? '') === drawn) return;
    this.windows.set(editor, drawn);
    this.changed.fire(editor.document);
  }
}
