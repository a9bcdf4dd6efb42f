// Moving through the conversation by key. A row that takes the focus is read out by a screen reader.
import { focusComposer } from '../dock/draft';
import { ALT, claim } from '../keys';
import { focusRow } from './focus';
import type { Place, Row } from './transcript';
import { placeOf, type Viewport } from './viewport';

export const KEYS_HINT = `${ALT} with Up or Down goes from prompt to prompt, and with Shift too from answer to answer. Up and Down then read on.`;

type Step = 1 | -1;
const STEPS: Record<string, Step | undefined> = { ArrowDown: 1, ArrowUp: -1 };

export function listenForKeys(viewport: Viewport): () => void {
  const listener = (event: KeyboardEvent) => {
    if (!event.ctrlKey && !event.metaKey && !event.isComposing && act(viewport, event)) claim(event);
  };
  document.addEventListener('keydown', listener);
  return () => document.removeEventListener('keydown', listener);
}

/** Says whether the key was one of the log's. */
function act(viewport: Viewport, { key, altKey, shiftKey, target }: KeyboardEvent): boolean {
  const { element: log, transcript } = viewport;
  if (!log || !(target instanceof HTMLElement)) return false;
  const step = STEPS[key];
  if (altKey) return step !== undefined && jump(viewport, target, step, shiftKey ? 'text' : 'prompt');
  if (shiftKey || (target !== log && !target.matches('.row'))) return false;

  if (key === 'Escape') {
    viewport.release();
    focusComposer();
    return true;
  }
  if (key === 'Home') return show(viewport, transcript.walk(0, 0, 1).next().value as Row | undefined, 'start');
  if (key === 'End') {
    const end = transcript.placeAt('end');
    return !!end && show(viewport, neighbour(viewport, end, -1), 'end');
  }
  if (!step || target === log) return false;
  // The arrows first scroll through what is left of a tall row.
  const [row, screen] = [target.getBoundingClientRect(), log.getBoundingClientRect()];
  if (step === 1 ? row.bottom > screen.bottom + 1 : row.top < screen.top - 1) return false;
  return show(viewport, neighbour(viewport, placeOf(target), step), 'nearest');
}

function neighbour({ transcript }: Viewport, { index, part }: Place, step: Step): Row | undefined {
  return transcript.walk(index, part + step, step).next().value as Row | undefined;
}

/** To the start of the nearest prompt or answer; past the last one, to the message box. */
function jump(viewport: Viewport, focused: HTMLElement, step: Step, kind: 'prompt' | 'text'): boolean {
  const { transcript } = viewport;
  const rows = viewport.onScreen();
  const current = rows.find((row) => row.contains(focused));
  const edge = current ?? rows.at(step === 1 ? 0 : -1);
  if (!edge) return false;

  const from = placeOf(edge);
  const passed = current !== undefined && (step === 1 || from.part === 0);
  for (let index = passed ? from.index + step : from.index, item; (item = transcript.at(index)); index += step) {
    if (step === 1 && index === from.index && from.part > 0) continue;
    if (item.kind === 'text' && (item.nested || !/\S/.test(item.text))) continue;
    if ((item.kind === 'steer' ? 'prompt' : item.kind) === kind) return show(viewport, { index, part: 0 }, 'start');
  }
  if (step === 1) {
    viewport.toEnd();
    focusComposer();
  }
  return true;
}

function show(viewport: Viewport, place: Place | undefined, block: ScrollLogicalPosition): boolean {
  if (!place) return false;
  viewport.goTo(place, (row) => {
    row.scrollIntoView({ block });
    focusRow(row);
    if (block === 'end') viewport.release();
  });
  return true;
}
