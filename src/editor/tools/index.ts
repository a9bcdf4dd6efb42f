// The editor's tools for agents.
import type { Disposable } from 'vscode';
import type { Sessions } from '../../sessions/sessions';
import type { Tool } from '../../tools/tool';
import { uriOf } from '../uris';
import { diagnosticsTool } from './diagnostics';
import { pathIn } from './files';
import { Reports } from './reports';
import { symbolTools } from './symbols';
import { viewTools } from './view';

/** `sessions` is not read until a tool runs. */
interface Owner {
  readonly sessions: Sessions;
  own(...disposables: Disposable[]): void;
}

async function changedIn(sessions: Sessions, folders: readonly string[]): Promise<string[]> {
  const working = sessions.list().filter(({ gate, summary }) => gate && summary.folders[0] === folders[0]);
  const lists = working.map(async ({ changes }) => {
    await changes.checkpoint();
    return changes.list();
  });
  const files = (await Promise.all(lists)).flat().filter(({ kind }) => kind !== 'deleted');
  return files.flatMap(({ path }) => pathIn(folders, uriOf(path)) ?? []);
}

export function editorTools(owner: Owner): Tool[] {
  const reports = new Reports();
  owner.own(reports.watch());
  return [diagnosticsTool(reports, (folders) => changedIn(owner.sessions, folders)), ...viewTools, ...symbolTools];
}
