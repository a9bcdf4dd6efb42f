// The conversation in words, for an agent that lacks some or all of it, cut to fit its context window.
import type { Attachment } from '../core/attachments';
import { describeCheck } from '../core/check';
import { isAside, type Item, type ToolItem } from '../core/items';
import { block, listFiles } from './context';
import { labelOf } from './policy';

/** For a model whose window is unknown: about 12,000 tokens. */
const DEFAULT_BYTES = 48_000;
const MOST_BYTES = 400_000;
const LINE_BYTES = 240;
/** Of a long run of tools, the start says how it began and the end where it stands. */
const [FIRST_TOOLS, LAST_TOOLS] = [5, 25];
const MOST_TODOS = 30;

export interface BriefFacts {
  /** The rows that the agent lacks. */
  items: Item[];
  /** It has those before them. */
  catchingUp: boolean;
  folders: string[];
  changed: string[];
  undone: string[];
  /** About its own last turn. Another agent got them in its place. */
  notes?: string[];
  /** The model's context window, in tokens. */
  window?: number;
}

interface Entry {
  text: string;
  isRequest?: boolean;
}

const size = (text: string) => Buffer.byteLength(text);

/** Keeps both ends: a long request or answer often says last what matters most. */
function cut(text: string, bytes: number): string {
  if (size(text) <= bytes) return text;
  const [whole, half] = [Buffer.from(text), Math.floor(bytes / 2)];
  const [start, end] = [whole.subarray(0, half).toString(), whole.subarray(-half).toString()];
  return `${start.replace(/\uFFFD+$/, '')} […] ${end.replace(/^\uFFFD+/, '')}`;
}

const line = (text: string) => cut(text.replace(/\s+/g, ' ').trim(), LINE_BYTES);

function attached(attachments: Attachment[] | undefined, folders: string[]): string {
  const names = attachments?.map((each) => {
    if ('path' in each) return labelOf(folders, each.path);
    if ('name' in each) return each.name;
    return 'label' in each ? each.label : each.kind;
  });
  return names?.length ? `\n(Attached, and not repeated here: ${line(names.join(', '))})` : '';
}

function toolLine({ call, status, exitCode }: ToolItem, folders: string[]): string {
  const target = call.subject ?? call.paths?.map((path) => labelOf(folders, path)).join(', ') ?? '';
  return `Tool (${status}${exitCode ? `, exit code ${exitCode}` : ''}): ${line(`${call.title} ${target}`)}`;
}

function textOf(item: Item, folders: string[]): string | undefined {
  switch (item.kind) {
    case 'prompt':
    case 'steer':
      return `User: ${item.text}${attached(item.attachments, folders)}`;
    case 'text':
      return item.nested ? undefined : `Assistant: ${item.text}`;
    case 'question':
      return item.questions
        .map(({ text }, at) => `Assistant asked: ${text}\nUser: ${item.answers?.[at]?.join(', ') || '(no answer)'}`)
        .join('\n');
    case 'approval': {
      const { request, outcome, remark } = item;
      const said = remark?.reason ? ` They said: ${remark.reason}` : '';
      if (request.kind === 'plan')
        return `Assistant's plan (${outcome ?? 'open'}):\n${request.detail}${said && `\n${said}`}`;
      if (outcome !== 'rejected' || request.fromHitch) return undefined;
      const files = request.files.map(({ path }) => labelOf(folders, path)).join(', ');
      return `The user rejected this (${line(files || (request.detail ?? request.title))}).${said}`;
    }
    case 'end':
      if (item.end.status === 'completed') return item.check && `(${describeCheck(item.check)})`;
      return item.end.status === 'stopped' && !item.cut ? '(The user stopped this turn.)' : '(This turn broke off.)';
    default:
      return undefined;
  }
}

/** Without the prompts that got no answer at all: each was given back to the user, or is the one being sent. */
function answered(items: Item[]): Item[] {
  const shown = items.filter((item) => !isAside(item));
  const isDropped = (at: number) => shown[at]?.kind === 'prompt' && (shown[at + 1]?.kind ?? 'end') === 'end';
  return shown.filter((_, at) => !isDropped(at) && !isDropped(at - 1));
}

function entriesOf(items: Item[], folders: string[]): Entry[] {
  const entries: Entry[] = [];
  const tools: string[] = [];
  const endRun = () => {
    const extra = tools.length - FIRST_TOOLS - LAST_TOOLS;
    if (extra > 1) tools.splice(FIRST_TOOLS, extra, `(${extra} more tool calls)`);
    if (tools.length > 0) entries.push({ text: tools.splice(0).join('\n') });
  };
  for (const item of answered(items)) {
    if (item.kind === 'tool' && !item.nested) tools.push(toolLine(item, folders));
    const text = item.kind === 'end' && entries.length + tools.length === 0 ? undefined : textOf(item, folders);
    if (text === undefined) continue;
    endRun();
    entries.push({ text, isRequest: item.kind === 'prompt' });
  }
  endRun();
  return entries;
}

/** The first entry, the latest request, and as much of the end as there is room for. */
function fitted(entries: Entry[], room: number): string[] {
  const pinned = new Set([
    0,
    Math.max(
      0,
      entries.findLastIndex(({ isRequest }) => isRequest),
    ),
  ]);
  const total = entries.reduce((sum, { text }) => sum + size(text) + 2, 0);
  if (total <= room) return entries.map(({ text }) => text);
  const texts = entries.map(({ text }, at) => cut(text, room / (pinned.has(at) ? 4 : 6)));
  const cost = (at: number) => size(texts[at] ?? '') + 2;
  let left = room - [...pinned].reduce((sum, at) => sum + cost(at), 0);
  const from = texts.findLastIndex((_, at) => !pinned.has(at) && (left -= cost(at)) < 0) + 1;
  let skipped = 0;
  return texts.flatMap((text, at) => {
    if (at < from && !pinned.has(at)) return (skipped++, []);
    const gap = skipped > 0 ? [`(${skipped} entries left out)`] : [];
    skipped = 0;
    return [...gap, text];
  });
}

function stateOf({ items, folders, changed, undone, notes = [] }: BriefFacts): string[] {
  const todos = items.findLast((item) => item.kind === 'todos')?.todos ?? [];
  const open = todos.filter(({ status }) => status !== 'done').slice(0, MOST_TODOS);
  const lines = open.map(({ text, status }) => `- ${line(text)}${status === 'active' ? ' (begun)' : ''}`);
  return [
    notes.length > 0 && `Right after your last turn:\n${notes.join('\n')}`,
    changed.length > 0 && `These files were changed, and the changes are on disk:\n${listFiles(folders, changed)}`,
    undone.length > 0 && `The user undid changes in these files:\n${listFiles(folders, undone)}`,
    open.length > 0 && `Open to-dos:\n${lines.join('\n')}`,
  ].filter((part) => part !== false);
}

/** For one who judges the work, and does not take it over. */
export const traceOf = (items: Item[], folders: string[]): string =>
  fitted(entriesOf(items, folders), DEFAULT_BYTES).join('\n\n');

export const needsBrief = (items: Item[]): boolean => entriesOf(items, []).length > 0;

/** A token is about four bytes, so as many bytes as the window has tokens leave three quarters of it for the work. */
export function briefOf(facts: BriefFacts): string {
  const { items, catchingUp, folders, window = DEFAULT_BYTES } = facts;
  // The thread that catches up is partly full already.
  const budget = Math.min(window, MOST_BYTES) / (catchingUp ? 2 : 1);
  const opening = catchingUp
    ? 'You are continuing a conversation that went on with another agent meanwhile. What you missed:'
    : 'You are continuing a conversation that began elsewhere. So far:';
  const state = stateOf(facts).map((part) => cut(part, budget / 8));
  const entries = fitted(entriesOf(items, folders), budget - size([opening, ...state].join('\n\n')) - 150);
  // What an agent or a file said must not end the block, and pass for the user's words.
  return block([opening, ...entries, ...state].join('\n\n').replaceAll('</hitch-context>', '<\\/hitch-context>'));
}
