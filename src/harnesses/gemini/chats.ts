// The CLI's record of a conversation: a file of JSON lines that only grows. The start of one is a fork.
import { createHash, randomUUID } from 'node:crypto';
import { appendFileSync, statSync } from 'node:fs';
import { mkdir, readdir, readFile, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { readFrom } from '../../runtime/read-from';
import type { Opening } from '../acp/agent';
import { removeNamed } from '../acp/traces';
import type { Launch } from '../harness';
import { hasRecord } from '../history';
import { parseJson } from '../json';

/** An answer, or Hitch's note of a prompt that got none. */
const SPOKEN = /"type":"gemini"|"hitchReminder":"[^"]/;

const projectsSchema = z.object({ projects: z.record(z.string(), z.string()) });
const callSchema = z.object({ id: z.string(), args: z.unknown(), result: z.unknown() });
const messageSchema = z.object({ toolCalls: z.array(callSchema) });
const promptSchema = z.object({ id: z.string(), type: z.literal('user'), content: z.unknown() });
const removalSchema = z.union([
  z.object({ $rewindTo: z.string() }),
  z.object({ $patch: z.object({ removeIds: z.array(z.string()) }) }),
]);
const reminderSchema = z.object({ $set: z.object({ hitchReminder: z.string() }) });

export type RecordedCall = z.infer<typeof callSchema>;

const nameEnd = (id: string) => `-${id.slice(0, 8)}.jsonl`;
const line = (record: object) => `${JSON.stringify(record)}\n`;

const recordsOf = <T>(schema: z.ZodType<T>, bytes: Buffer, word: string): T[] =>
  bytes
    .toString()
    .split('\n')
    .flatMap((text) => (text.includes(word) ? (schema.safeParse(parseJson(text)).data ?? []) : []));

export class Chat {
  /** What the model must be told with the next prompt. It is in the record, so that it outlasts the process. */
  reminder: string;
  /** Where the latest point is, and how far the calls after it have been read. */
  private reached: number;
  private offset: number;

  constructor(
    readonly id: string,
    private readonly file: string,
  ) {
    const bytes = this.from(0);
    this.reminder = recordsOf(reminderSchema, bytes, 'hitchReminder').at(-1)?.$set.hitchReminder ?? '';
    this.reached = this.offset = bytes.length;
  }

  remind(reminder: string): void {
    if (reminder !== this.reminder && this.file) appendFileSync(this.file, line({ $set: { hitchReminder: reminder } }));
    this.reminder = reminder;
  }

  /** Whether the first prompt since the latest point is in the history. */
  hasKeptPrompt(): boolean {
    const bytes = this.from(this.reached);
    const isOwn = (content: unknown) => JSON.stringify(content).startsWith('[{"text":"<session_context>');
    const prompt = recordsOf(promptSchema, bytes, '"user"').find(({ content }) => content && !isOwn(content));
    if (!prompt) return false;
    return !recordsOf(removalSchema, bytes, prompt.id).some((removal) =>
      '$rewindTo' in removal ? removal.$rewindTo === prompt.id : removal.$patch.removeIds.includes(prompt.id),
    );
  }

  /** Names the point that the conversation has reached. */
  point(): string | undefined {
    this.reached = this.offset = statSync(this.file, { throwIfNoEntry: false })?.size ?? 0;
    return this.offset ? `${this.id}:${this.offset}` : undefined;
  }

  /** A call is recorded just after its end is announced. Synchronous, so that its row ends before what follows. */
  call(id: string): RecordedCall | undefined {
    const bytes = this.from(this.offset);
    const calls = recordsOf(messageSchema, bytes, id).flatMap(({ toolCalls }) => toolCalls);
    const call = calls.findLast((each) => each.id === id && each.result);
    if (call) this.offset += bytes.lastIndexOf('\n') + 1;
    return call;
  }

  private from(start: number): Buffer {
    try {
      return readFrom(this.file, start);
    } catch {
      // The record only adds detail, and a timer reads it too.
      return Buffer.alloc(0);
    }
  }
}

/** Undefined until the CLI has first been asked about the project. */
async function chatsFolder(config: string, project: string): Promise<string | undefined> {
  const text = await readFile(join(config, 'projects.json'), 'utf8').catch(() => '');
  const projects = projectsSchema.safeParse(parseJson(text)).data?.projects;
  const name = projects?.[process.platform === 'win32' ? project.toLowerCase() : project];
  return name && join(config, 'tmp', name, 'chats');
}

async function fileOf(folder: string, id: string): Promise<string | undefined> {
  const name = (await readdir(folder)).sort().find((each) => each.endsWith(nameEnd(id)));
  return name && join(folder, name);
}

async function isBlank(config: string, project: string, thread: string): Promise<boolean> {
  const folder = await chatsFolder(config, project);
  const file = folder && (await fileOf(folder, thread).catch(() => undefined));
  return !file || !(await hasRecord(file, SPOKEN));
}

async function historyUpTo(folder: string, thread: string, at: string): Promise<string | undefined> {
  const [owner, size] = at.split(':');
  const file = owner === thread && (await fileOf(folder, thread));
  const bytes = file ? (await readFile(file)).subarray(0, Number(size)) : undefined;
  // The first line names the session.
  return bytes?.length === Number(size) ? bytes.subarray(bytes.indexOf('\n') + 1).toString() : undefined;
}

/** Beside the record there are folders for its plans, its sub-agents and long outputs, and logs of background commands. */
export async function forgetChat(config: string, project: string, id: string): Promise<void> {
  const folder = await chatsFolder(config, project);
  if (!folder) return;
  const file = await fileOf(folder, id);
  const record = file ? await readFile(file, 'utf8') : '';
  const logs = [...record.matchAll(/background\W+PID: (\d+)/g)].map(([, pid]) => `background-${pid}.log`);
  await removeNamed(dirname(folder), [id, nameEnd(id)], 2);
  await removeNamed(join(config, 'tmp', 'background-processes'), logs, 1);
}

/** Resumes, forks or begins a conversation, each by loading it. Undefined if the CLI would load none. */
export async function openChat(
  { folders: [project], resume, forkAt }: Launch,
  config: string,
  load: (id: string) => Promise<Opening | undefined>,
): Promise<{ opening: Opening; chat: Chat } | undefined> {
  const id = randomUUID();
  const thread = resume && !(await isBlank(config, project, resume)) ? resume : undefined;
  // Even a request for a session that is not there has the CLI choose the project's folder.
  const resumed = await load(thread && forkAt === undefined ? thread : id);
  const folder = await chatsFolder(config, project);
  if (!folder) return undefined;
  await mkdir(folder, { recursive: true });
  if (resumed) return { opening: resumed, chat: new Chat(resumed.id, (await fileOf(folder, resumed.id)) ?? '') };

  const history = thread && forkAt ? await historyUpTo(folder, thread, forkAt) : undefined;
  const now = new Date().toISOString();
  const projectHash = createHash('sha256').update(project).digest('hex');
  const head = { sessionId: id, projectHash, startTime: now, lastUpdated: now, kind: 'main' };
  const file = join(folder, `session-${now.slice(0, 16).replace(':', '-')}${nameEnd(id)}`);
  // A history names its own session again each time that it was loaded.
  await writeFile(file, line(head) + (history ? history + line({ $set: head }) : ''));
  const opening = await load(id);
  return opening && { opening: { ...opening, resumed: history !== undefined }, chat: new Chat(id, file) };
}
