// What the rows of the conversation ask of the editor.
import { basename } from 'node:path';
import { commands, env, Uri } from 'vscode';
import type { RowRequest } from '../core/row-actions';
import { outputPath } from '../sessions/content';
import type { Handlers } from './page';
import { uriOf } from './uris';

export const rowActions: Handlers<RowRequest> = {
  'open-file': ({ path }) => commands.executeCommand('vscode.open', uriOf(path)),
  'open-output': ({ file }, { session }) =>
    session && commands.executeCommand('vscode.open', Uri.file(outputPath(session.dir, basename(file)))),
  'open-link': ({ url }) => /^(https?|mailto):/i.test(url) && env.openExternal(Uri.parse(url)),
  copy: ({ text }) => env.clipboard.writeText(text),
};
