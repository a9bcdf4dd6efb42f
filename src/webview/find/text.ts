// The text that Find searches, from both sides: as an item holds it, and where its opened row shows it. The two must
// agree in content and order, since the nth match in one is taken for the nth in the other.
import type { MarkedToken, Token } from 'marked';
import { describeCheck } from '../../core/check';
import type { Item, ToolItem } from '../../core/items';
import { shownPath } from '../../core/paths';
import { describeChanged, describeHandoff, describeLimitEnd } from '../../core/wording';
import { splitBlocks, type Block } from '../markdown/blocks';
import { decodeEntities, lex } from '../markdown/lex';
import { answerOf, diffsOf, headingOf, partsOf, pathsWithoutDiff } from '../rows/words';
import { partsOfFailure, plainOutput } from '../text';

/** The elements of a row that hold its text, by the kind of row. */
export const CONTENT: Record<string, string | undefined> = {
  prompt: '.prompt > p',
  steer: '.prompt > p',
  text: '.markdown',
  thinking: '.markdown',
  tool: 'summary .label, details > .fold-body > .link, .pane pre, .last-lines, .diff-name > :first-child, .diff pre > *',
  approval: '.detail, .markdown, .reason',
  question: 'legend, .option, .notice',
  todos: 'li',
  notice: '.notice',
  handoff: '.handoff p',
  end: '.problem p, .problem pre, .check-words, .changed',
} satisfies Record<Exclude<Item['kind'], 'rewound'>, string>;

/** Within those, the page's own words. */
export const NOT_CONTENT = '.unseen, .code-bar, .gap, [data-no-find]';

const inline = (tokens: Token[]): string => (tokens as MarkedToken[]).map(tokenText).join('');

function tokenText(token: MarkedToken): string {
  switch (token.type) {
    case 'text':
      return token.tokens ? inline(token.tokens) : decodeEntities(token.text);
    case 'escape':
    case 'codespan':
      return token.text;
    case 'strong':
    case 'em':
    case 'link':
      return inline(token.tokens);
    case 'del':
      return token.raw.startsWith('~~') ? inline(token.tokens) : `~${inline(token.tokens)}~`;
    case 'paragraph':
    case 'heading':
    case 'blockquote':
    case 'list_item':
      return `\n${inline(token.tokens)}\n`;
    case 'list':
      return inline(token.items);
    case 'table':
      return [token.header, ...token.rows]
        .flatMap((cells) => cells.map((cell) => `\n${inline(cell.tokens)}\n`))
        .join('');
    case 'code':
      return `\n${token.text}\n`;
    case 'br':
    case 'hr':
      return '\n';
    case 'space':
    case 'checkbox':
      return '';
    case 'image':
    case 'html':
    case 'def':
      return token.raw;
  }
}

export const blockText = ({ kind, text }: Block): string => (kind === 'code' ? text : inline(lex(text)));

/** Most output has nothing for a terminal to act on. */
const outputText = (output: string) => (/[^\P{Cc}\n\t]/u.test(output) ? plainOutput(output) : output);

function toolTexts(item: ToolItem, folders: readonly string[]) {
  const { call } = item;
  const shown = (path: string) => shownPath(folders, path);
  const { title, subject } = headingOf(item, folders);
  return [
    title.includes(subject) ? title : `${title} ${subject}`,
    ...diffsOf(item).flatMap(({ path, line, lines }) => [`${shown(path)}:${line}`, ...lines]),
    ...pathsWithoutDiff(item).map(shown),
    call.input ?? call.subject,
    ...partsOf(item).map(outputText),
  ];
}

function textsOf(item: Item, folders: readonly string[]): (string | undefined)[] {
  switch (item.kind) {
    case 'tool':
      return toolTexts(item, folders);
    case 'approval': {
      const { kind, detail = '', fromHitch } = item.request;
      if (fromHitch) return [];
      return [...(kind === 'plan' ? splitBlocks(detail).map(blockText) : [detail]), item.remark?.reason];
    }
    case 'question':
      return item.questions.flatMap(({ text, options }, index) =>
        item.open
          ? [text, ...options.map(({ label, detail = '' }) => `${label} ${detail}`)]
          : `${text} ${answerOf(item, index)}`,
      );
    case 'todos':
      return item.todos.map(({ text }) => text);
    case 'end': {
      const error = item.end.status === 'failed' && !item.cut ? item.end.error : undefined;
      const { message, output } = error ? partsOfFailure(error) : {};
      const reset = error?.resetsAt === undefined ? undefined : describeLimitEnd(error.resetsAt);
      return [
        message,
        output,
        reset,
        item.check && describeCheck(item.check),
        item.changed && describeChanged(item.changed, (path) => shownPath(folders, path)),
      ];
    }
    case 'handoff':
      return [describeHandoff(item), item.why];
    case 'rewound':
      return [];
    default:
      return [item.text];
  }
}

/** Of an item that is one row. An answer is searched by its blocks. */
export const itemText = (item: Item, folders: readonly string[]): string => textsOf(item, folders).join('\n');
