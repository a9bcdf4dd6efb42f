// A profile puts tied entries in order. It gets the request and the diffs under letters, and nothing that names them.
import { randomInt } from 'node:crypto';
import * as z from 'zod';
import type { Message } from '../../core/attachments';
import type { Entry } from '../../core/race';
import { Output } from '../../tools/output';
import { askAside } from '../aside';
import { fenced } from '../export';
import { diffForReading } from '../patches';
import type { Sessions } from '../sessions';

/** For all diffs together, in characters. */
const ROOM = 240_000;

interface Case {
  profile: string;
  prompt: string;
  tied: Entry[];
}

/** Sets `judged` on each of the tied. Resolves to what that cost, if known. @throws if there is no usable answer */
export async function judge(sessions: Sessions, { profile, prompt, tied }: Case, signal: AbortSignal) {
  // The order of the profiles, or of finishing, would be a hint.
  const shuffled: Entry[] = [];
  for (const entry of tied) shuffled.splice(randomInt(shuffled.length + 1), 0, entry);
  const byLetter = new Map(shuffled.map((entry, at) => [String.fromCharCode(65 + at), entry]));
  const parts = [
    'Several solutions were written for one request. Rank all of them, best first: by whether each does what was asked, ' +
      'then by how correct, simple and readable it is. You need no tool but the one for your result.',
    `The request:\n${fenced(prompt)}`,
  ];
  for (const [letter, { session: id }] of byLetter) {
    const session = sessions.get(id);
    const diff = session ? await diffForReading(session, { kept: true }, ROOM / tied.length) : '';
    parts.push(`Solution ${letter}:\n${fenced(diff, 'diff')}`);
  }

  const place = z.object({ solution: z.enum([...byLetter.keys()]), reason: z.string().describe('One sentence.') });
  const schema = z.object({ ranking: z.array(place).length(tied.length) });
  const output = new Output(z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }));
  const message: Message = {
    text: 'Rank the solutions.',
    attachments: [{ kind: 'note', label: 'the case', text: parts.join('\n\n') }],
  };
  const result = await askAside(sessions, { profile }, { prompt: message, output }, signal);
  if (!result) return undefined;
  const { ranking = [] } = schema.safeParse(output.given?.value).data ?? {};
  if (new Set(ranking.map(({ solution }) => solution)).size < tied.length) throw new Error('It did not rank them all.');
  // The user reads the reasons, and knows the entries by their names.
  const named = (reason: string) =>
    reason.replace(/\bSolution ([A-H])\b/gi, (words, letter: string) => byLetter.get(letter)?.name ?? words);
  ranking.forEach(({ solution, reason }, at) => {
    Object.assign(byLetter.get(solution) ?? {}, { judged: { place: at + 1, reason: named(reason) } });
  });
  return result.usage?.costUsd;
}
