// Draws the marks: added lines, changed words, and a rule with ghost text where lines were removed.
import {
  DecorationRangeBehavior,
  MarkdownString,
  OverviewRulerLane,
  Range,
  ThemeColor,
  window,
  type DecorationOptions,
  type DecorationRenderOptions,
  type TextDocument,
  type TextEditor,
} from 'vscode';
import { sameLines } from '../../changes/line-diff';
import { changedWords } from '../../changes/word-diff';
import { plural } from '../../core/plural';
import { fenced } from '../../sessions/export';
import type { Hitch } from '../hitch';
import type { Mark } from './marks';
import { currentStop, lineOf, nearScreen, type InlineModel } from './model';

const GHOST_LENGTH = 60;
const HOVER_LINES = 40;

const color = (id: string) => new ThemeColor(id);

const rule = (borderWidth: string): DecorationRenderOptions => ({
  isWholeLine: true,
  borderWidth,
  borderStyle: 'solid',
  borderColor: color('editorGutter.deletedBackground'),
  overviewRulerColor: color('editorOverviewRuler.deletedForeground'),
  overviewRulerLane: OverviewRulerLane.Center,
});

// The high-contrast themes have the borders and none of the backgrounds; the others the reverse.
const STYLES = {
  added: {
    isWholeLine: true,
    backgroundColor: color('diffEditor.insertedLineBackground'),
    border: '1px dashed',
    borderColor: color('diffEditor.insertedTextBorder'),
    overviewRulerColor: color('editorOverviewRuler.addedForeground'),
    overviewRulerLane: OverviewRulerLane.Center,
  },
  words: {
    backgroundColor: color('diffEditor.insertedTextBackground'),
    border: '1px solid',
    borderColor: color('diffEditor.insertedTextBorder'),
    borderRadius: '2px',
  },
  ruleAbove: rule('1px 0 0 0'),
  ruleBelow: rule('0 0 1px 0'),
  ghost: {
    after: {
      margin: '0 0 0 3ch',
      color: color('descriptionForeground'),
      backgroundColor: color('diffEditor.removedLineBackground'),
      textDecoration: 'line-through',
    },
  },
  current: { isWholeLine: true, borderWidth: '0 0 0 2px', borderStyle: 'solid', borderColor: color('focusBorder') },
} satisfies Record<string, DecorationRenderOptions>;

type Style = keyof typeof STYLES;

const addedLines = ({ start, end }: Mark, document: TextDocument) =>
  Array.from({ length: Math.min(end, document.lineCount) - start }, (_, i) => document.lineAt(start + i).text);

/** The lines read the same: the difference is in bytes that the editor does not show. */
export const isInvisible = (mark: Mark, document: TextDocument): boolean =>
  mark.removed.length === mark.end - mark.start && sameLines(mark.removed, addedLines(mark, document));

function linesOf(mark: Mark, document: TextDocument): Range {
  const first = lineOf(mark, document);
  return document.validateRange(new Range(first, 0, Math.max(first, mark.end - 1), Number.MAX_SAFE_INTEGER));
}

function wordsOf(mark: Mark, document: TextDocument): Range[] {
  if (mark.start === mark.end || mark.removed.length > HOVER_LINES) return [];
  const lines = linesOf(mark, document);
  const [text, offset] = [document.getText(lines), document.offsetAt(lines.start)];
  const spans = changedWords(mark.removed.join(text.includes('\r') ? '\r\n' : '\n'), text);
  return spans.map(([from, to]) => new Range(document.positionAt(offset + from), document.positionAt(offset + to)));
}

function ghostOf(mark: Mark, document: TextDocument): DecorationOptions {
  const shown = mark.removed.slice(0, HOVER_LINES).map((line) => line.slice(0, 500));
  const letters = [...shown.flatMap((line) => line.trim() || []).join(' ⏎ ')];
  const text = letters.length > GHOST_LENGTH ? `${letters.slice(0, GHOST_LENGTH).join('')}…` : letters.join('');
  const more = mark.removed.length - shown.length;
  const block = fenced(shown.map((line) => `- ${line}`).join('\n')).replace('\n', 'diff\n');
  return {
    range: document.lineAt(lineOf(mark, document)).range,
    hoverMessage: new MarkdownString(more > 0 ? `${block}\nand ${plural(more, 'more line')}` : block),
    renderOptions: {
      after: { contentText: text.replace(/\p{Cc}/gu, ' ') || plural(mark.removed.length, 'blank line') },
    },
  };
}

export class Decorations {
  private readonly types = new Map(
    Object.entries(STYLES).map(([name, style]) => {
      const options = { rangeBehavior: DecorationRangeBehavior.ClosedClosed, ...style };
      return [name as Style, window.createTextEditorDecorationType(options)];
    }),
  );
  private readonly drawn = new WeakSet<TextEditor>();

  constructor(
    hitch: Hitch,
    private readonly model: InlineModel,
  ) {
    const draw = (editors: readonly TextEditor[]) => editors.forEach((editor) => this.draw(editor));
    hitch.own(
      ...this.types.values(),
      model.changed.on((document) => draw(window.visibleTextEditors.filter((editor) => editor.document === document))),
      window.onDidChangeVisibleTextEditors(draw),
      window.onDidChangeTextEditorSelection(({ textEditor }) => this.drawCurrent(textEditor)),
      window.onDidChangeTextEditorVisibleRanges(({ textEditor }) => this.drawCurrent(textEditor)),
    );
  }

  private set(editor: TextEditor, style: Style, ranges: Range[] | DecorationOptions[]): void {
    const type = this.types.get(style);
    if (type) editor.setDecorations(type, ranges);
  }

  private draw(editor: TextEditor): void {
    const { document } = editor;
    const { marks, stops } = this.model.known(document);
    if (stops.length === 0 && !this.drawn.has(editor)) return;
    this.drawn.add(editor);
    this.drawCurrent(editor);
    // A side of a diff has no column, and the diff's own colours.
    if (editor.viewColumn === undefined) return;

    const added = marks.filter(({ start, end }) => start < end).map((mark) => linesOf(mark, document));
    const removals = nearScreen(marks, editor).marks.filter(
      (mark) => mark.removed.length > 0 && !isInvisible(mark, document),
    );
    const rules = (below: boolean) =>
      removals
        .filter(({ start }) => start >= document.lineCount === below)
        .map((mark) => document.lineAt(lineOf(mark, document)).range);
    this.set(editor, 'added', added);
    this.set(editor, 'ruleAbove', rules(false));
    this.set(editor, 'ruleBelow', rules(true));
    this.set(
      editor,
      'words',
      removals.flatMap((mark) => wordsOf(mark, document)),
    );
    this.set(
      editor,
      'ghost',
      removals.map((mark) => ghostOf(mark, document)),
    );
  }

  /** Shows which hunk the keys and the title bar would act on. */
  private drawCurrent(editor: TextEditor): void {
    if (!this.drawn.has(editor)) return;
    const stop = currentStop(this.model.known(editor.document).stops, editor);
    this.set(editor, 'current', stop?.parts ? [linesOf(stop, editor.document)] : []);
  }
}
