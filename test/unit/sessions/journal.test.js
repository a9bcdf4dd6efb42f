import { expect, it, onTestFinished, vi } from 'vitest';
import { createWindow } from '../../support/window.mjs';

it('shows the first words after a silence at once, and those that follow in batches', async () => {
  const { journal } = await createWindow().start();
  journal.add({ type: 'turn-start', turn: 'one', at: 1, profile: 'load', prompt: 'Hello' });
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  vi.advanceTimersByTime(60_000);
  const shownAfter = (delta, ms) => {
    journal.stream({ type: 'text', id: 'answer', delta });
    vi.advanceTimersByTime(ms);
    return journal.transcript.items.at(-1).text;
  };
  expect([shownAfter('a', 1), shownAfter('b', 1), shownAfter('c', 100)]).toEqual(['a', 'a', 'abc']);
});
