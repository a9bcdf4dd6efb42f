// What the "@" menu offers from the workspace. Nothing is listed or watched before it first opens.
import { basename, join, posix } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  commands,
  RelativePattern,
  window,
  workspace,
  type Disposable,
  type SymbolInformation,
  type Uri,
} from 'vscode';
import type { Git } from '../../changes/git';
import type { Mention } from '../../core/composer';
import { Pace } from '../../runtime/pace';
import { isInside, relativePath } from '../../runtime/paths';
import { pathForAgent } from '../../sessions/attachments';
import { labelOf, pathOf, workspaceFolders } from '../uris';
import { FileIndex } from './file-index';

const MAX_FILES = 30;
const MAX_SYMBOLS = 15;
/** Long enough to list a small project, so that its menu is right the first time. */
const PATIENCE_MS = 60;

function excludesOf(folder: Uri): string[] {
  const setting = (section: string) => workspace.getConfiguration(section, folder).get<object>('exclude');
  return Object.entries({ ...setting('files'), ...setting('search') }).flatMap(([glob, on]) =>
    on === true ? [glob] : [],
  );
}

function mentionOf(folders: readonly string[], kind: 'file' | 'folder', path: string, label: string): Mention {
  const parent = posix.dirname(label);
  return {
    name: basename(path),
    detail: parent === '.' ? '' : parent,
    words: `\`${pathForAgent(folders, path)}\``,
    attachment: { kind, path },
  };
}

export class Mentions {
  private indexes: FileIndex[] | undefined;
  private readonly watching: Disposable[] = [];
  private searching: AbortController | undefined;

  constructor(private readonly git: Git) {}

  dispose(): void {
    for (const each of this.watching.splice(0)) each.dispose();
    this.indexes = undefined;
  }

  /** @param folders the session's */
  async files(query: string, folders: readonly string[]): Promise<{ mentions: Mention[]; partial: boolean }> {
    // The page has no use for the answer to an earlier key.
    this.searching?.abort();
    const { signal } = (this.searching = new AbortController());
    const indexes = (this.indexes ??= this.open());
    const listed = Promise.all(indexes.flatMap((index) => index.refresh() ?? []));
    const partial = await Promise.race([listed.then(() => false), sleep(PATIENCE_MS, true)]);
    const pace = new Pace(signal);
    const found = [];
    for (const index of indexes) {
      for (const { path, score } of await index.search(query.replaceAll('\\', '/'), MAX_FILES, pace)) {
        const absolute = join(index.root, path.replace(/\/$/, ''));
        const kind = path.endsWith('/') ? 'folder' : 'file';
        found.push({ score, mention: mentionOf(folders, kind, absolute, index.prefix + path) });
      }
    }
    const best = found.sort((a, b) => b.score - a.score).map(({ mention }) => mention);
    const visible = query ? [] : window.visibleTextEditors.filter(({ document }) => document.uri.scheme === 'file');
    const open = visible.map(({ document }) => pathOf(document.uri));
    const all = [...open.map((path) => mentionOf(folders, 'file', path, labelOf(path))), ...best];
    return { mentions: [...new Map(all.map((each) => [each.words, each])).values()].slice(0, MAX_FILES), partial };
  }

  async symbols(query: string): Promise<Mention[]> {
    const found = await commands.executeCommand<SymbolInformation[]>('vscode.executeWorkspaceSymbolProvider', query);
    const roots = workspaceFolders();
    const mentions: Mention[] = [];
    for (const { name, location } of found) {
      if (mentions.length === MAX_SYMBOLS) break;
      const { uri, range } = location;
      if (uri.scheme !== 'file' || !roots.some((root) => isInside(root.uri.fsPath, uri.fsPath))) continue;
      const [path, from, to] = [pathOf(uri), range.start.line + 1, range.end.line + 1];
      const attachment = { kind: 'lines', path, from, to, text: '', symbol: name } as const;
      mentions.push({ name, detail: `${labelOf(path)}:${from}`, words: `\`${name}\``, attachment });
    }
    return mentions;
  }

  private open(): FileIndex[] {
    this.watching.push(
      workspace.onDidChangeWorkspaceFolders(() => this.dispose()),
      workspace.onDidChangeConfiguration((event) => {
        if (event.affectsConfiguration('files.exclude') || event.affectsConfiguration('search.exclude')) this.dispose();
      }),
    );
    return workspaceFolders().map(({ uri, real }, _, all) => {
      const index = new FileIndex(real, all.length > 1 ? `${basename(real)}/` : '', this.git, () => excludesOf(uri));
      const touch = ({ fsPath }: Uri) => index.touch(relativePath(uri.fsPath, fsPath));
      const watcher = workspace.createFileSystemWatcher(new RelativePattern(uri, '**'));
      this.watching.push(
        watcher,
        watcher.onDidCreate(touch),
        watcher.onDidDelete(touch),
        watcher.onDidChange((file) => basename(file.fsPath) === '.gitignore' && touch(file)),
      );
      return index;
    });
  }
}
