// Questions to the host, as promises.
import type { Question, Questions } from '../../core/composer';
import { onHost, post } from '../host';

const waiting = new Map<number, { resolve(answer: unknown): void; reject(error: Error): void }>();
// A reply that was meant for this page before it reloaded must not fit.
let last = Date.now();

export function ask<T extends keyof Questions>(
  topic: T,
  about: Parameters<Questions[T]>[0],
): Promise<ReturnType<Questions[T]>> {
  return new Promise((resolve, reject) => {
    waiting.set(++last, { resolve, reject });
    post({ type: 'ask', id: last, question: { topic, about } as Question });
  });
}

onHost((message) => {
  if (message.type !== 'reply') return;
  const asker = waiting.get(message.id);
  waiting.delete(message.id);
  if (message.error === undefined) asker?.resolve(message.answer);
  else asker?.reject(new Error(message.error));
});
