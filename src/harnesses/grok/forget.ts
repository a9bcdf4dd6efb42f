// Where Grok keeps a conversation: a folder for each session, the prompts of each project, and one log.
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { blankLines, removeNamed } from '../acp/traces';

/** @param ids of the session and of its sub-agents */
export async function forget(home: string, ids: string[]): Promise<void> {
  const sessions = join(home, 'sessions');
  const projects = (await readdir(sessions, { withFileTypes: true }).catch(() => [])).filter((each) =>
    each.isDirectory(),
  );
  const shared = [
    join(home, 'logs', 'unified.jsonl'),
    ...projects.map(({ name }) => join(sessions, name, 'prompt_history.jsonl')),
  ];
  await Promise.all([removeNamed(sessions, ids, 2), ...shared.map((file) => blankLines(file, ids))]);
}
