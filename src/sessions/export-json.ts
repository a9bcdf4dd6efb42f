// A conversation as JSON, in the format of docs/sessions.md. Programs read it, so each field is named here, and a
// change to the transcript cannot change it by accident. Add fields freely; to change one, raise the version.
import { stripVTControlCharacters } from 'node:util';
import type { Attachment } from '../core/attachments';
import type { Failure } from '../core/failure';
import type { Item } from '../core/items';
import type { Redactor } from '../core/redact';
import type { Transcript } from '../core/transcript';

/** The id of stored bytes means nothing outside Hitch. */
const attachmentOf = (attachment: Attachment) => ({ ...attachment, id: undefined });

const errorOf = ({ kind, message, resetsAt }: Failure) => ({
  kind,
  message,
  resetsAt: resetsAt === undefined ? undefined : new Date(resetsAt),
});

function entryOf(item: Item): object {
  switch (item.kind) {
    case 'prompt':
    case 'steer':
      return { text: item.text, attachments: item.attachments?.map(attachmentOf) };
    case 'text':
    case 'thinking':
      return { text: item.text, nested: item.nested, parent: item.parent };
    case 'tool': {
      const { call, status, output, outputFile, tail, exitCode, diffs, nested, parent } = item;
      const { kind: tool, title, subject, paths, input } = call;
      const result = { status, output, outputBytes: outputFile?.bytes, tail, exitCode, diffs };
      return { tool, title, subject, paths, input, ...result, nested, parent };
    }
    case 'approval': {
      const { kind: action, title, detail, files } = item.request;
      const paths = files.map(({ path }) => path);
      return { action, title, detail, paths, outcome: item.outcome ?? 'waiting', reason: item.remark?.reason };
    }
    case 'question':
      return { questions: item.questions, answers: item.answers };
    case 'todos':
      return { todos: item.todos };
    case 'notice':
      return { level: item.level, text: item.text };
    case 'handoff':
      return { from: item.from, to: item.to, why: item.why };
    case 'rewound':
      return { turns: item.turns, files: item.files };
    case 'end': {
      const { end, cut, profile, usage, durationMs, changed, check } = item;
      const error = end.status === 'failed' ? errorOf(end.error) : undefined;
      return { status: cut ? 'interrupted' : end.status, error, profile, usage, durationMs, changed, check };
    }
  }
}

export function toJson(id: string, transcript: Transcript, redactor: Redactor): string {
  const { title, folders, createdAt, updatedAt, settings, meter, items } = transcript;
  const document = {
    format: 'hitch-session',
    version: 1,
    id,
    title,
    folders,
    createdAt: new Date(createdAt),
    updatedAt: new Date(updatedAt),
    profile: settings?.profile,
    usage: meter.usage,
    items: items.map((item) => ({ kind: item.kind, ...entryOf(item) })),
  };
  // Colour codes go first, since one may stand in the middle of a secret.
  const clean = (_key: string, value: unknown) =>
    typeof value === 'string' ? redactor.text(stripVTControlCharacters(value)) : value;
  return `${JSON.stringify(document, clean, 2)}\n`;
}
