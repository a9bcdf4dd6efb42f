// Each entry's figures, as shares of the largest in the race. What a harness does not report stays unknown.
import { plural } from '../../core/plural';
import type { Entry } from '../../core/race';
import { tokensOf } from '../../core/standings';
import { describeCost, describeTokens } from '../../core/usage';
import { describeDuration } from '../text';

export interface Figure {
  name: string;
  text: string;
  /** From 0 to 1. Absent if the figure is unknown. */
  share?: number;
}

interface Measure {
  name: string;
  of(entry: Entry): number | undefined;
  words(value: number, entry: Entry): string;
}

const MEASURES: Measure[] = [
  {
    name: 'Changes',
    of: ({ added, removed }) => added + removed,
    words: (_, { files, added, removed }) => (files > 0 ? `${plural(files, 'file')} +${added} −${removed}` : 'none'),
  },
  { name: 'Time', of: ({ durationMs }) => durationMs, words: describeDuration },
  { name: 'Steps', of: ({ steps }) => steps, words: String },
  { name: 'Tokens', of: tokensOf, words: describeTokens },
  { name: 'Cost', of: ({ usage }) => usage?.costUsd, words: describeCost },
];

export function figuresOf(entries: Entry[]): Figure[][] {
  const largest = MEASURES.map((measure) => Math.max(...entries.map((entry) => measure.of(entry) ?? 0)));
  return entries.map((entry) =>
    MEASURES.map((measure, at) => {
      const [{ name }, value] = [measure, measure.of(entry)];
      if (entry.durationMs === undefined) return { name, text: '–' };
      if (value === undefined) return { name, text: 'unknown' };
      return { name, text: measure.words(value, entry), share: value / (largest[at] || 1) };
    }),
  );
}
