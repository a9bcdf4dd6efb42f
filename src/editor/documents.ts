// The editor's unsaved documents, as sessions and Undo see them. An agent's write to such a file is merged into its text.
import { statSync, utimesSync } from 'node:fs';
import { stat, utimes } from 'node:fs/promises';
import { Disposable, window, workspace, type TextDocument } from 'vscode';
import { readFile } from '../changes/disk';
import { isUncaptured } from '../changes/state';
import { mergeTyping } from '../changes/typed';
import type { Buffers } from '../changes/writer';
import { serial } from '../core/serial';
import { realPath } from '../runtime/paths';
import type { Editor } from '../sessions/host';
import { Bases, type Base } from './bases';
import { bytesOf, decode } from './encoding';
import { applyText, reload, setText } from './reload';
import { settings } from './settings';
import { nameFiles } from './words';

/** A merge waits for a pause in typing. */
const PAUSE_MS = 400;
const MERGE_TRIES = 5;
const LONG_AGO = new Date('2000-01-01T00:00:00Z');
const SAVE_MS = 10_000;

const dirtyDocuments = () => workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === 'file');
const fileOf = ({ uri }: TextDocument) => realPath(uri.fsPath);
const dirtyAt = (path: string) => dirtyDocuments().find((document) => fileOf(document) === path);

function bytesOnDisk(document: TextDocument): Buffer | undefined {
  const content = readFile(fileOf(document), settings.limits().maxFileBytes);
  return isUncaptured(content) ? undefined : content?.bytes;
}

/** `undefined` for a file that is gone, too large, or no longer text. */
const textOf = async (bytes: Buffer | undefined, document: TextDocument) =>
  bytes && decode(bytes, document).catch(() => undefined);

/**
 * The editor refuses to save over a file that is newer than the one it loaded. The only other way to satisfy it is a
 * reload, which loses the keys pressed meanwhile. The time is put back if no save follows.
 */
function backdate(file: string): void {
  const { atime, mtime } = statSync(file);
  utimesSync(file, atime, LONG_AGO);
  const restore = async () => {
    if ((await stat(file)).mtimeMs === LONG_AGO.getTime()) await utimes(file, atime, mtime);
  };
  setTimeout(() => void restore().catch(() => undefined), SAVE_MS).unref();
}

export class Documents implements Editor, Buffers {
  private readonly bases = new Bases((document) => textOf(bytesOnDisk(document), document));
  private readonly inTurn = serial();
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
      if (document && !(await document.save())) failed.push(file);
    }
    return failed;
  }

  async unsaved(path: string): Promise<Buffer | undefined> {
    const document = dirtyAt(path);
    if (!document) return undefined;
    await this.merge(document);
    return document.isDirty ? bytesOf(document, bytesOnDisk(document)) : undefined;
  }

  reload(path: string, unsaved: Buffer | undefined): Promise<void> {
    return this.inTurn(async () => {
      const document = dirtyAt(path);
      if (!document) return;
      const text = unsaved && (await decode(unsaved, document));
      // Text that lacks one of the file's edits must still meet the editor's conflict dialog when it is saved.
      if (text !== undefined && this.bases.of(document)?.refused !== undefined) await setText(document, text);
      else await reload(document, text);
    });
  }

  /** @param isAgentsWork what other programs write under unsaved text is left to the editor */
  watch(isAgentsWork: (path: string) => boolean): Disposable {
    this.isAgentsWork = isAgentsWork;
    return Disposable.from(
      this.bases.watch(),
      workspace.onDidChangeTextDocument(({ document }) => document.uri.scheme === 'file' && this.timer?.refresh()),
      // If that fails, the editor's own conflict dialog takes over.
      workspace.onWillSaveTextDocument((event) => event.waitUntil(this.beforeSave(event.document).catch(() => []))),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  mergeSoon(): void {
    this.timer ??= setTimeout(() => {
      this.timer = undefined;
      for (const document of dirtyDocuments()) this.merge(document).catch(() => undefined);
    }, PAUSE_MS);
  }

  private async beforeSave(document: TextDocument): Promise<void> {
    if (document.uri.scheme !== 'file') return;
    const held = await this.merge(document);
    this.bases.willSave(document);
    if (held && this.bases.of(document)?.merged && bytesOnDisk(document)?.equals(held)) backdate(fileOf(document));
  }

  /** Resolves to the file's bytes if the document now has all of their edits. */
  private merge(document: TextDocument): Promise<Buffer | undefined> {
    return this.inTurn(async () => {
      for (let tries = 0; tries < MERGE_TRIES; tries++) {
        const base = this.bases.of(document);
        if (!base || !(base.merged || this.isAgentsWork(fileOf(document)))) return undefined;
        const bytes = bytesOnDisk(document);
        const disk = await textOf(bytes, document);
        if (base !== this.bases.of(document) || disk === undefined || disk === base.refused) return undefined;
        if (disk === base.text) return bytes;

        const merged = mergeTyping(Buffer.from(base.text), Buffer.from(disk), Buffer.from(document.getText()));
        if (!merged) return this.refuse(document, base, disk);
        if (!(await applyText(document, merged.toString()))) continue;
        Object.assign(base, { text: disk, merged: true, refused: undefined });
        return bytes;
      }
      return void this.mergeSoon();
    });
  }

  private refuse(document: TextDocument, base: Base, disk: string): undefined {
    base.refused = disk;
    void window.showWarningMessage(
      `An agent has changed lines of ${nameFiles([fileOf(document)])} that your unsaved text changes too. ` +
        'Both are intact: save the file and choose Compare.',
    );
  }
}
