import { diffArrays } from 'diff';

const MAX_LENGTH = 10_000;
const MAX_EDITS = 200;

const wordsOf = (text: string) => text.match(/[\p{L}\p{N}\p{M}_$]+|[^\S\n]+|[^]/gu) ?? [];
const ink = (text: string) => text.replace(/\s/g, '').length;

/** The offsets in `after` of what is new there. None where the two share too little for that to help the eye. */
export function changedWords(before: string, after: string): [start: number, end: number][] {
  if (before.length + after.length > MAX_LENGTH) return [];
  const runs = diffArrays(wordsOf(before), wordsOf(after), { maxEditLength: MAX_EDITS }) ?? [];
  const spans: [number, number][] = [];
  let [at, shared] = [0, 0];
  for (const { added, removed, value } of runs) {
    if (removed) continue;
    const [text, last] = [value.join(''), spans.at(-1)];
    if (!added) shared += ink(text);
    else if (last && /^ *$/.test(after.slice(last[1], at))) last[1] = at + text.length;
    else spans.push([at, at + text.length]);
    at += text.length;
  }
  return shared * 2 >= Math.min(ink(before), ink(after)) && shared > 0 ? spans : [];
}
