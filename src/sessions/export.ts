// A conversation as Markdown.
import { stripVTControlCharacters } from 'node:util';
import type { Attachment } from '../core/attachments';
import { describeCheck } from '../core/check';
import { describeRewind, type Item, type SmallDiff, type ToolItem } from '../core/items';
import { shownPath } from '../core/paths';
import type { Transcript } from '../core/transcript';
import { describeUsage } from '../core/usage';
import { describeChanged, describeHandoff, describeWorkers } from '../core/wording';

/** The fence is longer than any run of backticks in the text. */
export function fenced(text: string, language = ''): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

const quoted = (text: string) => text.trim().replace(/^/gm, '> ');

type Blocks = (string | false | undefined)[];

function attachmentBlocks(attachment: Attachment, folders: string[]): Blocks {
  const named = (name: string) => `*Attached:* ${name}`;
  switch (attachment.kind) {
    case 'file':
    case 'folder':
      return [named(`${attachment.kind} ${shownPath(folders, attachment.path)}`)];
    case 'lines': {
      const { path, from, to, symbol, text } = attachment;
      const place = `${shownPath(folders, path)}:${from === to ? from : `${from}-${to}`}`;
      return [named(symbol ? `${symbol} in ${place}` : place), fenced(text)];
    }
    case 'problems':
      return [named("the editor's problems")];
    case 'diff':
      return [named('the uncommitted changes')];
    case 'note':
      return [named(attachment.label), fenced(attachment.text)];
    case 'image':
    case 'paste':
      return [named(`${attachment.name} (${attachment.mimeType}, ${attachment.bytes} bytes)`)];
  }
}

const diffBlocks = ({ path, added, removed, lines, cut }: SmallDiff, folders: string[]): Blocks => [
  `${shownPath(folders, path)} (+${added} −${removed})`,
  fenced([...lines, ...(cut ? ['…'] : [])].join('\n'), 'diff'),
];

function toolBlocks({ call, status, output, outputFile, tail, diffs = [] }: ToolItem, folders: string[]): Blocks {
  const { title, subject, paths = [], input = subject } = call;
  return [
    [`**${title}**`, ...paths.map((path) => shownPath(folders, path)), `(${status})`].join(' '),
    input && fenced(input),
    ...diffs.flatMap((diff) => diffBlocks(diff, folders)),
    output && fenced(stripVTControlCharacters(output)),
    outputFile && `*The whole output has ${outputFile.bytes} bytes.${tail ? ' It ends with:' : ''}*`,
    outputFile && tail && fenced(stripVTControlCharacters(tail)),
  ];
}

function blocksOf(item: Item, folders: string[]): Blocks {
  switch (item.kind) {
    case 'prompt':
    case 'steer':
      return [
        item.kind === 'steer' ? '## You, during the turn' : '## You',
        item.text,
        ...(item.attachments ?? []).flatMap((attachment) => attachmentBlocks(attachment, folders)),
        '## Agent',
      ];
    case 'text':
      return [item.nested ? quoted(item.text) : item.text.trim()];
    case 'thinking':
      return [quoted(`*Thinking:* ${item.text}`)];
    case 'tool':
      return toolBlocks(item, folders);
    case 'approval': {
      const { title, files, kind, detail } = item.request;
      const asked = [title, ...files.map(({ label }) => label)].join(' ');
      const plan = kind === 'plan' && detail && quoted(detail);
      return [`*${asked} (${item.outcome ?? 'waiting'})*`, plan, item.remark?.reason && quoted(item.remark.reason)];
    }
    case 'question':
      return item.questions.map(({ text }, i) => `**${text}** ${item.answers?.[i]?.join(', ') ?? '(not answered)'}`);
    case 'todos':
      return [item.todos.map(({ text, status }) => `- [${status === 'done' ? 'x' : ' '}] ${text}`).join('\n')];
    case 'notice':
      return [quoted(item.text)];
    case 'handoff':
      return [`### ${describeHandoff(item)}`, item.why && quoted(item.why)];
    case 'rewound':
      return [quoted(describeRewind(item))];
    case 'end': {
      const facts = [
        describeWorkers(item),
        item.cut ? 'interrupted' : item.end.status,
        item.usage && describeUsage(item.usage),
      ];
      const error = item.end.status === 'failed' ? item.end.error : undefined;
      return [
        error && quoted(error.message),
        // The file may be read on another day, and in another time zone.
        error?.resetsAt !== undefined && `The limit resets at ${new Date(error.resetsAt).toISOString()}.`,
        item.changed && describeChanged(item.changed, (path) => shownPath(folders, path)),
        item.check && describeCheck(item.check),
        `*${facts.filter(Boolean).join(' · ')}*`,
      ];
    }
  }
}

export function toMarkdown({ title, items, folders }: Transcript): string {
  const blocks = [`# ${title ?? 'New session'}`, ...items.flatMap((item) => blocksOf(item, folders))];
  return `${blocks.flatMap((block) => (block ? stripVTControlCharacters(block) : [])).join('\n\n')}\n`;
}
