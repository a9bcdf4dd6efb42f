// The editor's unsaved documents, as sessions and Undo see them. An agent's write to such a file is merged into its text.
import { Disposable, window, workspace, type TextDocument } from 'vscode';
import { readFile } from '../changes/disk';
import { isUncaptured } from '../changes/state';
import { mergeTyping } from '../changes/typed';
import type { Buffers } from '../changes/writer';
import { realPath } from '../runtime/paths';
import type { Editor } from '../sessions/host';
import { bytesOf, decode } from './encoding';
import { isInActiveTab, reload } from './reload';
import { settings } from './settings';
import { nameFiles } from './words';

/** A merge reloads the document, so it waits for a pause in typing. */
const PAUSE_MS = 400;

const dirtyDocuments = () => workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
const fileOf = ({ uri }: TextDocument) => realPath(uri.fsPath);
const dirtyAt = (path: string) => dirtyDocuments().find((document) => fileOf(document) === path);

function onDisk(document: TextDocument): Buffer | undefined {
  const content = readFile(fileOf(document), settings.limits().maxFileBytes);
  return isUncaptured(content) ? undefined : content?.bytes;
}

export class Documents implements Editor, Buffers {
  /** The file as it was when typing began. `refused` is a later version that would not merge. */
  private readonly bases = new WeakMap<TextDocument, { bytes: Buffer | undefined; refused?: Buffer }>();
  private queue: Promise<unknown> = Promise.resolve();
  private timer: NodeJS.Timeout | undefined;
  private isAgentsWork: (path: string) => boolean = () => false;

  isTrusted(): boolean {
    return workspace.isTrusted;
  }

  unsavedFiles(): string[] {
    return dirtyDocuments().map(fileOf);
  }

  async save(files: string[]): Promise<string[]> {
    const failed = [];
    for (const file of files) {
      const document = dirtyAt(file);
      if (!document) continue;
      await this.merge(document);
      if (document.isDirty && !(await document.save())) failed.push(file);
    }
    return failed;
  }

  async unsaved(path: string): Promise<Buffer | undefined> {
    const document = dirtyAt(path);
    if (!document) return undefined;
    await this.merge(document);
    return document.isDirty ? bytesOf(document, onDisk(document)) : undefined;
  }

  reload(path: string, unsaved: Buffer | undefined): Promise<void> {
    return this.inTurn(async () => {
      const document = dirtyAt(path);
      if (document) await reload(document, unsaved && (await decode(unsaved, document)));
    });
  }

  /** @param isAgentsWork what other programs write under unsaved text is left to the editor */
  watch(isAgentsWork: (path: string) => boolean): Disposable {
    this.isAgentsWork = isAgentsWork;
    return Disposable.from(
      workspace.onDidChangeTextDocument(({ document }) => {
        if (document.uri.scheme !== 'file') return;
        if (!document.isDirty) this.bases.delete(document);
        else if (!this.bases.has(document)) this.bases.set(document, { bytes: onDisk(document) });
        if (this.timer) this.timer.refresh();
      }),
      workspace.onDidSaveTextDocument((document) => this.bases.delete(document)),
      window.onDidChangeActiveTextEditor(() => this.mergeSoon()),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  /** Only the active document, since no other can be reloaded without bringing it to the front. */
  mergeSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      const document = dirtyDocuments().find(isInActiveTab);
      if (document) this.merge(document).catch(() => undefined);
    }, PAUSE_MS);
  }

  private merge(document: TextDocument): Promise<void> {
    return this.inTurn(async () => {
      const base = this.bases.get(document);
      if (!base?.bytes || !this.isAgentsWork(fileOf(document))) return;
      const [disk, { version }] = [onDisk(document), document];
      if (!disk || disk.equals(base.bytes) || base.refused?.equals(disk)) return;
      const merged = mergeTyping(base.bytes, disk, await bytesOf(document, base.bytes));
      const text = merged && (await decode(merged, document));
      if (document.version !== version) return this.mergeSoon();
      if (text !== undefined) return reload(document, text);
      base.refused = disk;
      void window.showWarningMessage(
        `An agent has changed lines of ${nameFiles([fileOf(document)])} that your unsaved text changes too. ` +
          'Both are intact: save the file and choose Compare.',
      );
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    const done = this.queue.then(work);
    this.queue = done.catch(() => undefined);
    return done;
  }
}
