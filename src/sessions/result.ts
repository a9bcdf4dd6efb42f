import type { Message } from '../core/attachments';
import type { Check } from '../core/check';
import { isLimit, type Failure } from '../core/failure';
import { isAside, type Item } from '../core/items';
import type { Usage } from '../core/usage';

const BROKE_OFF = 'The last turn broke off, so the user asks again. Do not repeat what is already done.';

export interface TurnResult {
  status: 'completed' | 'stopped' | 'failed';
  /** The last answer. */
  text: string;
  profile: string;
  /** Those that had the turn before `profile`, and whose tokens are part of `usage`. */
  earlier?: string[];
  error?: Failure;
  usage?: Usage;
  /** Where `usage` includes that of delegated sessions: the part without them. */
  ownUsage?: Usage;
  check?: Check;
  /** Of `profile`, if that could be read. The model is absent where it is the harness's default. */
  harness?: string;
  model?: string;
  /** Absent if the turn never began. */
  durationMs?: number;
  /** It ended at a limit, and a countdown to another try has begun. */
  willRetry?: boolean;
  /** Whether the agent did anything with the prompt, or a rewind took it. If not, the chat gives it back to the user. */
  answered: boolean;
}

/** @param items the rows of one turn. With none, the turn was stopped before it began. */
export function resultOf(items: Item[], profile: string): TurnResult {
  const last = items.findLast((item) => item.kind === 'end');
  const answer = items.findLast((item) => item.kind === 'text' && !item.nested);
  return {
    ...(last?.end ?? { status: 'stopped' }),
    text: answer && 'text' in answer ? answer.text : '',
    profile: last?.profile ?? profile,
    ...(last?.earlier && { earlier: last.earlier }),
    ...(last?.usage && { usage: last.usage }),
    ...(last?.ownUsage && { ownUsage: last.ownUsage }),
    ...(last?.check && { check: last.check }),
    durationMs: last?.durationMs,
    answered: items.some((item) => !['prompt', 'end', 'rewound'].includes(item.kind) && !isAside(item)),
  };
}

/** What to send for another try at the last turn, if that failed or was cut off. */
export function retryOf(items: Item[]): { message: Message; told?: string[] } | undefined {
  let message: Message | undefined;
  // Back over the tries at the same request: an earlier one may have done some of the work.
  for (let at = items.findLastIndex((item) => item.kind === 'end'), last; (last = items[at]);) {
    if (last.kind !== 'end' || !(last.end.status === 'failed' || last.cut)) break;
    const before = items.findLastIndex((item, index) => index < at && item.kind === 'end');
    const turn = items.slice(before + 1, at);
    const { text = 'Go on.', attachments } = turn.find((item) => item.kind === 'prompt') ?? {};
    message ??= { text, attachments };
    if (text !== message.text) break;
    if (resultOf(turn, last.profile).answered) return { message, told: [BROKE_OFF] };
    at = before;
  }
  return message && { message };
}

/** The latest requests that no agent answered for a limit, oldest first. They stay in the chat, so users count on them. */
export function refusedPrompts(items: Item[]): string[] {
  const shown = items.filter((item) => !isAside(item));
  const texts = new Set<string>();
  for (let at = shown.findLastIndex((item) => item.kind === 'end'); ; at -= 2) {
    const [prompt, last] = [shown[at - 1], shown[at]];
    if (prompt?.kind !== 'prompt' || last?.kind !== 'end') break;
    if (last.end.status !== 'failed' || !isLimit(last.end.error)) break;
    if (!prompt.text.startsWith('/')) texts.add(prompt.text);
  }
  return [...texts].reverse();
}

/** The messages that joined the agent's last turn, if that broke off: a harness drops those that it had not read yet. */
export function unsureSteers(items: Item[]): Message[] {
  const steers: Message[] = [];
  for (let index = items.length - 1, reached = false, item; (item = items[index]); index--) {
    if (item.kind === 'end' && (reached || item.end.status === 'completed')) break;
    if (item.kind === 'steer') steers.unshift(item);
    reached ||= item.kind !== 'end' && item.kind !== 'prompt' && !isAside(item);
  }
  return steers;
}
