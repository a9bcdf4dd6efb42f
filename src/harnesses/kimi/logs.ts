// Kimi keeps a log for each agent of a session. Errors, retries, usage, sub-agents' steps and the turns that it
// starts by itself are only there: none of them goes over the protocol.
import { existsSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { splitLines, type LineSplitter } from '../../runtime/lines';
import { readFrom } from '../../runtime/read-from';
import { parseJson } from '../json';
import { activitySchema, type Activity } from './wire';

export const MAIN = 'main';

export const logFile = (folder: string, agent: string) => join(folder, 'agents', agent, 'wire.jsonl');

/** For the main agent, this is the protocol's id. Each sub-agent counts its turns and calls anew. */
export const callId = (agent: string, turnId: string, toolCallId: string) =>
  `${agent === MAIN ? '' : `${agent}/`}${turnId}:${toolCallId}`;

export async function sessionFolder(home: string, id: string): Promise<string | undefined> {
  const sessions = join(home, 'sessions');
  const workspaces = /^[\w-]+$/.test(id) ? await readdir(sessions).catch(() => []) : [];
  return workspaces.map((workspace) => join(sessions, workspace, id)).find((folder) => existsSync(folder));
}

const sizeOf = (file: string) => statSync(file, { throwIfNoEntry: false })?.size ?? 0;

interface Entry {
  agent: string;
  record: Activity;
}

/** Follows a session's logs from now on. Synchronous, so that records keep their place among the protocol's messages. */
export class Logs {
  private readonly since = Date.now();
  private readonly tails = new Map<string, { offset: number; lines: LineSplitter }>();
  private entries: Entry[] = [];

  constructor(private readonly folder: string) {
    this.follow(MAIN, sizeOf(logFile(folder, MAIN)));
  }

  /** What has been added since the last call, oldest first. */
  read(): Entry[] {
    // A sub-agent that turns up on the way is visited too.
    for (const [agent, tail] of this.tails) {
      const file = logFile(this.folder, agent);
      // This is polled, and most calls find nothing to open the file for.
      if (sizeOf(file) <= tail.offset) continue;
      const bytes = readFrom(file, tail.offset);
      tail.offset += bytes.length;
      tail.lines.push(bytes);
    }
    return this.entries.splice(0).sort((a, b) => a.record.time - b.record.time);
  }

  private follow(agent: string, offset: number): void {
    if (this.tails.has(agent)) return;
    const onLine = (line: string) => {
      const record = activitySchema.safeParse(parseJson(line)).data;
      // A sub-agent may go on from an earlier process.
      if (!record || (agent !== MAIN && record.time < this.since)) return;
      if (record.type === 'subagent.spawned') this.follow(record.subagentId, 0);
      this.entries.push({ agent, record });
    };
    this.tails.set(agent, { offset, lines: splitLines({ onLine, onTooLong: () => undefined }) });
  }
}
