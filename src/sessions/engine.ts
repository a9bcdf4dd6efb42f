// What runs a session once its journal is open: its turns, the messages that wait, and the tries after a limit.
import { Conversation } from './conversation';
import type { Journal } from './journal';
import { Queue } from './queue';
import type { TurnResult } from './result';
import { Retries } from './retries';
import type { TurnOptions } from './turn-options';

export interface Engine {
  journal: Journal;
  conversation: Conversation;
  queue: Queue;
  retries: Retries;
  /** The fallbacks that could not take over the last request. */
  broken: ReadonlySet<string>;
}

interface Options extends Omit<TurnOptions, 'agent' | 'onPhase'> {
  onChange: () => void;
  onEnd: (result: TurnResult) => void;
}

export function createEngine({ onChange, onEnd, ...options }: Options): Engine {
  const { host, journal, ephemeral } = options;
  const conversation = new Conversation({
    ...options,
    onPhase() {
      // First, so that nobody sees the session idle between two turns.
      queue.advance();
      onChange();
    },
    onPrompt: () => retries.cancel(),
    onEnd(result, route, request) {
      if (route.hasFallback) engine.broken = route.broken;
      if (request && !ephemeral && retries.turnEnded(result, route, request)) result.willRetry = result.answered = true;
      // What waits for a limit goes first, whatever turn the agent has begun by itself meanwhile.
      if (retries.countdown) queue.pause();
      else queue.turnEnded(result);
      onEnd(result);
    },
  });
  const queue: Queue = new Queue(journal, conversation, onChange);
  const retries: Retries = new Retries({ host, journal, conversation, queue, onChange });
  const engine: Engine = { journal, conversation, queue, retries, broken: new Set() };
  return engine;
}
