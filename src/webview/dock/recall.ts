// Up and Down walk through earlier prompts. What was typed makes way, and comes back at the near end.
import { ask } from './ask';
import { recalled, setText, text, visit } from './draft';

/** Newest first, with the user's edits, for as long as the walk lasts. */
let prompts: string[] = [];
let position = 0;

function goTo(next: number): void {
  const aside = recalled.value?.aside ?? text.value;
  const prompt = prompts[next];
  if (prompt === undefined && next >= 0) return;
  if (recalled.value) prompts[position] = text.value;
  position = next;
  recalled.value = prompt === undefined ? undefined : { prompt, aside };
  setText(prompt ?? aside);
}

/** Presses of Up that wait for the host's list. */
let presses = 0;

async function begin(): Promise<void> {
  if (presses++ > 0) return;
  const [typed, at] = [text.value, visit.value];
  prompts = await ask('history', null).catch(() => []);
  const steps = Math.min(presses, prompts.length);
  presses = 0;
  if (steps > 0 && typed === text.value && at === visit.value) goTo(steps - 1);
}

/** @returns whether the key was used. Inside the text, arrows move the caret as ever. */
export function recall(key: string, { selectionStart, selectionEnd, value }: HTMLTextAreaElement): boolean {
  if (selectionStart !== selectionEnd) return false;
  const walk = recalled.value;
  const atEnd = selectionEnd === value.length;
  if (key === 'ArrowUp' && (selectionStart === 0 || (atEnd && value === walk?.prompt))) {
    if (walk) goTo(position + 1);
    else void begin();
  } else if (key === 'ArrowDown' && walk && atEnd) {
    goTo(position - 1);
  } else {
    return false;
  }
  return true;
}
