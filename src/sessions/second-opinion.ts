// Another profile reads a session's request, trace and diff, and what it finds becomes comments on the lines.
import { resolve } from 'node:path';
import * as z from 'zod';
import { readFile } from '../changes/disk';
import { isUncaptured } from '../changes/state';
import type { Message } from '../core/attachments';
import { FailureError } from '../core/failure';
import type { ReviewComment } from '../core/journal';
import { plural } from '../core/plural';
import { isInside, realPath } from '../runtime/paths';
import { Output } from '../tools/output';
import { traceOf } from './brief';
import { diffForReading } from './patches';
import type { Session } from './session';
import type { Sessions } from './sessions';

const MAX_QUOTE = 20;
const MAX_FILE_BYTES = 5 * 2 ** 20;

const opinionSchema = z.object({
  summary: z.string().describe('One or two sentences on the change as a whole.'),
  findings: z
    .array(
      z.object({
        path: z.string().describe('Relative to the working directory.'),
        line: z.number().describe('In the file as it is now, from 1.'),
        endLine: z.number().optional(),
        severity: z.enum(['error', 'warning', 'suggestion']).optional(),
        text: z.string().describe('What is wrong, and what to do about it.'),
      }),
    )
    .max(50),
});

type Finding = z.infer<typeof opinionSchema>['findings'][number];

const REQUEST =
  "Give a second opinion on another agent's work. Its conversation and its diff are attached, and the files in the " +
  'working directory hold its changes. Check whether it did what the user asked, whether its claims match what it did, ' +
  'and look for bugs. Report only findings that are worth correcting, or none. You can read files, but not change them ' +
  'or run commands.';

/** Nothing for a file outside the session's folders, whose lines must not be quoted to anyone. */
function commentOf({ path: named, line, endLine = line, severity, text }: Finding, folders: string[], by: string) {
  const path = realPath(resolve(folders[0] ?? '', named));
  const file = folders.some((folder) => isInside(folder, path)) ? readFile(path, MAX_FILE_BYTES) : null;
  if (!file || isUncaptured(file) || file.bytes.includes(0)) return undefined;
  const lines = file.bytes
    .toString()
    .replace(/^\ufeff|\r?\n$/g, '')
    .split(/\r?\n/);
  const first = Math.min(Math.max(1, Math.round(line)), lines.length) - 1;
  const quote = lines.slice(first, Math.min(Math.max(first + 1, endLine), first + MAX_QUOTE));
  return { path, line: first, quote, text: text.trim(), by, ...(severity && { severity }) } satisfies ReviewComment;
}

async function requestFor(author: Session): Promise<Message> {
  const { items, folders } = author.journal.transcript;
  const diff = (await diffForReading(author)) || (await diffForReading(author, { kept: true }));
  if (!diff) throw new Error(`"${author.title}" has changed no file, so there is nothing to give an opinion on.`);
  return {
    text: REQUEST,
    attachments: [
      { kind: 'note', label: 'the conversation', text: traceOf(items, folders) },
      { kind: 'note', label: 'the diff', text: diff },
    ],
  };
}

/**
 * The reviewer's session stays, under the author's, so that the user can read it and ask more.
 * Resolves to the comments that were added, or to nothing if it was stopped.
 * @throws FailureError
 */
export async function secondOpinion(sessions: Sessions, author: Session, profile: string, signal: AbortSignal) {
  sessions.host.profiles.get(profile);
  const home = sessions.homeOf(author);
  if (!home) throw new Error('This session was deleted.');
  if (author.phase !== 'idle') throw new Error(`"${author.title}" is still at work. Ask when its turn has ended.`);
  await author.changes.checkpoint();
  const request = await requestFor(author);
  if (signal.aborted) return undefined;
  const { folders } = author.summary;
  const settings = { profile, mode: 'ask' } as const;
  const { id: parent, ephemeral } = author;
  const reviewer = sessions.create({ home, folders, settings, parent, ephemeral, readOnly: true });
  reviewer.rename(`Second opinion by ${profile}`);

  const output = new Output(z.toJSONSchema(opinionSchema, { io: 'input', target: 'draft-7' }));
  const stop = () => void reviewer.stop();
  signal.addEventListener('abort', stop);
  const result = await reviewer.send(request, { output, patienceMs: 0 });
  signal.removeEventListener('abort', stop);
  await reviewer.rest();
  if (result.error?.kind === 'bad-output')
    throw new FailureError({ ...result.error, message: 'It handed in no findings. Try another profile or model.' });
  if (result.error) throw new FailureError(result.error);
  if (result.status !== 'completed' || !sessions.get(author.id)) return undefined;

  const { summary, findings } = opinionSchema.parse(output.given?.value);
  const placed = findings.map((finding) => commentOf(finding, folders, result.profile));
  const comments = placed.filter((comment) => comment !== undefined);
  const unplaced = findings.filter((_, at) => !placed[at]).map(({ path, line, text }) => `\n${path}:${line}: ${text}`);
  const count = findings.length > 0 ? plural(findings.length, 'finding') : 'no findings';
  const text = `Second opinion by ${result.profile}, with ${count}: ${summary.trim()}${unplaced.join('')}`;
  author.journal.add({ type: 'notice', level: 'info', text });
  author.setComments([...author.journal.transcript.comments, ...comments]);
  return comments;
}
