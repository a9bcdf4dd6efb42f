// Output as a terminal would leave it: colours, and of what was redrawn only the last state. Nothing else gets
// through, so titles, hyperlinks and clipboard requests are dropped.
import Anser from 'anser';

/** Colours are CSS values. */
export interface Look {
  ink?: string;
  paper?: string;
  decorations: string[];
}

/** `looks` has an entry for each UTF-16 unit of `text`. Neighbours that look the same share one object. */
export interface Line {
  text: string;
  looks: (Look | undefined)[];
}

/* eslint-disable no-control-regex -- matching control characters is the point */
const TOKEN = new RegExp(
  [
    /([^\x00-\x08\x0a-\x1f\x7f]+)/,
    // Any sequence may be cut off at the end, with its rest still to come.
    /\x1b\[([0-?]*)[ -/]*([@-~]|$)/,
    /\x1b[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?/,
    /\x1b[ -/]*(?:[0-~]|$)/,
    /[^]/,
  ]
    .map(({ source }) => source)
    .join('|'),
  'g',
);
/* eslint-enable no-control-regex */

/** How far right the cursor can be sent. */
const WIDTH = 200;

function colourOf(name: string | null, truecolor: string | null): string | undefined {
  if (!name) return undefined;
  if (truecolor) return `rgb(${truecolor})`;
  const index = Number(/\d+$/.exec(name)?.[0]);
  if (index >= 232) return `rgb(${[1, 2, 3].map(() => 8 + (index - 232) * 10).join(', ')})`;
  if (index >= 16) {
    const levels = [36, 6, 1].map((step) => Math.floor((index - 16) / step) % 6);
    return `rgb(${levels.map((level) => level && 55 + level * 40).join(', ')})`;
  }
  return `var(--vscode-terminal-${name.replace(/-(\w)/g, (_, letter: string) => letter.toUpperCase())})`;
}

class Screen {
  readonly lines: Line[] = [];
  private row = 0;
  private column = 0;
  private look: Look | undefined;
  private readonly colours = new Anser();

  private get line(): Line {
    return (this.lines[this.row] ??= { text: '', looks: [] });
  }

  write(text: string): void {
    const { line, column, look } = this;
    line.text = line.text.slice(0, column).padEnd(column) + text + line.text.slice(column + text.length);
    this.column += text.length;
    line.looks.length = line.text.length;
    line.looks.fill(look, column, this.column);
  }

  control(character: string): void {
    if (character === '\b') this.column = Math.max(0, this.column - 1);
    if (character === '\r' || character === '\n') this.column = 0;
    if (character !== '\n') return;
    this.lines[this.row] = this.line;
    this.row++;
  }

  command(letter: string, parameters: string): void {
    if (/^[<=>?]/.test(parameters)) return;
    const value = parseInt(parameters) || 0;
    const count = value || 1;
    switch (letter) {
      case 'm':
        return this.paint(parameters);
      case 'A':
      case 'F':
        return this.move(this.row - count, letter === 'F' ? 0 : this.column);
      case 'B':
      case 'E':
        return this.move(this.row + count, letter === 'E' ? 0 : this.column);
      case 'C':
        return this.move(this.row, Math.min(this.column + count, Math.max(this.column, WIDTH)));
      case 'D':
        return this.move(this.row, this.column - count);
      case 'G':
        return this.move(this.row, Math.min(count - 1, WIDTH));
      case 'K':
        return this.erase(value);
      case 'J':
        // Clearing the whole screen is passed over: what came before is still worth reading.
        if (value !== 0) return;
        this.erase(0);
        this.lines.length = this.row + 1;
    }
  }

  private move(row: number, column: number): void {
    this.row = Math.max(0, Math.min(row, this.lines.length));
    this.column = Math.max(0, column);
  }

  /** 0: from the cursor on. 1: up to it. 2: the whole line. */
  private erase(part: number): void {
    const { line, column } = this;
    if (part === 1) {
      line.text = line.text.slice(column + 1).padStart(line.text.length);
      line.looks.fill(undefined, 0, column + 1);
    } else line.text = line.text.slice(0, part === 0 ? column : 0);
  }

  private paint(parameters: string): void {
    // Anser knows only the form with semicolons. Of the others, all but colours are kinds of underline.
    const codes = parameters.replace(/([34]8:2):\d*(:\d+:\d+:\d+)/g, '$1$2').replace(/(^|;)4:(\d)/g, underline);
    const entry = this.colours.processChunkJson(`${codes.replaceAll(':', ';')}m`, { use_classes: true }, true);
    const [ink, paper] = [colourOf(entry.fg, entry.fg_truecolor), colourOf(entry.bg, entry.bg_truecolor)];
    const decorations = [...entry.decorations];
    if (decorations.includes('reverse')) this.look = { paper: ink ?? 'var(--vscode-editor-foreground)', decorations };
    else this.look = entry.was_processed ? { ink, paper, decorations } : undefined;
  }
}

const underline = (_: string, before: string, kind: string) => `${before}${kind === '0' ? 24 : 4}`;

/** Without the empty lines at the end. */
export function screenOf(output: string): Line[] {
  const screen = new Screen();
  for (const [token, text, parameters, letter] of output.matchAll(TOKEN)) {
    if (text) screen.write(text);
    else if (letter) screen.command(letter, parameters ?? '');
    else screen.control(token);
  }
  return screen.lines.slice(0, screen.lines.findLastIndex(({ text }) => text.trim()) + 1);
}
