import type { Failure } from '../core/failure';
import { isAside, type Item } from '../core/items';
import type { Usage } from '../core/usage';

export interface TurnResult {
  status: 'completed' | 'stopped' | 'failed';
  /** The last answer. */
  text: string;
  profile: string;
  error?: Failure;
  usage?: Usage;
  /** Whether the agent did anything with the prompt. If not, the chat gives it back to the user. */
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
    ...(last?.usage && { usage: last.usage }),
    answered: items.some((item) => item.kind !== 'prompt' && item.kind !== 'end' && !isAside(item)),
  };
}
