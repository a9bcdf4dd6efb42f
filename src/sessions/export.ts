import { describeRewind, type Item } from '../core/items';
import type { Transcript } from '../core/transcript';
import { describeUsage } from '../core/usage';
import { shownPath } from './policy';

/** The fence is longer than any run of backticks in the text. */
export function fenced(text: string): string {
  const longest = (text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = '`'.repeat(longest + 1);
  return `${fence}\n${text.trimEnd()}\n${fence}`;
}

const quoted = (text: string) => text.trim().replace(/^/gm, '> ');

function blocksOf(item: Item, folders: string[]): (string | false | undefined)[] {
  switch (item.kind) {
    case 'prompt':
    case 'steer':
      return ['## You', item.text, '## Agent'];
    case 'text':
      return [item.nested ? quoted(item.text) : item.text.trim()];
    case 'thinking':
      return [quoted(`*Thinking:* ${item.text}`)];
    case 'tool': {
      const { title, subject, paths = [], input = subject } = item.call;
      const heading = [`**${title}**`, ...paths.map((path) => shownPath(folders, path)), `(${item.status})`].join(' ');
      const cut = item.outputFile && `*The whole output has ${item.outputFile.bytes} bytes.*`;
      return [heading, input && fenced(input), item.output && fenced(item.output), cut];
    }
    case 'approval': {
      const { title, files } = item.request;
      const asked = [title, ...files.map(({ label }) => label)].join(' ');
      return [`*${asked} (${item.outcome ?? 'waiting'})*`, item.remark?.reason && quoted(item.remark.reason)];
    }
    case 'question':
      return item.questions.map(({ text }, i) => `**${text}** ${item.answers?.[i]?.join(', ') ?? '(not answered)'}`);
    case 'todos':
      return [item.todos.map(({ text, status }) => `- [${status === 'done' ? 'x' : ' '}] ${text}`).join('\n')];
    case 'notice':
      return [quoted(item.text)];
    case 'rewound':
      return [quoted(describeRewind(item))];
    case 'end': {
      const facts = [item.profile, item.cut ? 'interrupted' : item.end.status, item.usage && describeUsage(item.usage)];
      return [item.end.status === 'failed' && quoted(item.end.error.message), `*${facts.filter(Boolean).join(' · ')}*`];
    }
  }
}

export function toMarkdown({ title, items, folders }: Transcript): string {
  const blocks = [`# ${title ?? 'New session'}`, ...items.flatMap((item) => blocksOf(item, folders))];
  return `${blocks.filter(Boolean).join('\n\n')}\n`;
}
