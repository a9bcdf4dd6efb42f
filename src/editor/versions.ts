// Serves versions of files that are not on disk. As bytes, so that the editor decodes them like the file beside them.
import { basename, posix } from 'node:path';
import {
  type Disposable,
  EventEmitter,
  FileChangeType,
  FilePermission,
  FileSystemError,
  FileType,
  TabInputText,
  TabInputTextDiff,
  Uri,
  window,
  workspace,
  type FileChangeEvent,
  type FileStat,
  type FileSystemProvider,
  type Tab,
} from 'vscode';
import type { Front } from './front';
import { keyText, uriOf } from './uris';

export const allTabs = (): Tab[] => window.tabGroups.all.flatMap(({ tabs }) => tabs);

const refuse = (): never => {
  throw FileSystemError.NoPermissions();
};

/**
 * `Key` says which version of `path` is meant. It travels as the URI's authority: the image preview of some VS Code
 * versions is denied a file whose URI has a query.
 */
export class Versions<Key extends { path: string }> implements Omit<FileSystemProvider, 'watch'> {
  private readonly changes = new EventEmitter<FileChangeEvent[]>();
  private readonly served = new Map<string, { uri: Uri; key: Key; bytes: Buffer; mtime: number; source?: object }>();
  readonly onDidChangeFile = this.changes.event;
  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  constructor(
    readonly scheme: string,
    private readonly read: (key: Key) => Promise<Buffer | undefined> | Buffer | undefined,
    private readonly writable?: { allows(key: Key): boolean; write(key: Key, bytes: Buffer): PromiseLike<void> },
  ) {}

  register(front: Front): Disposable {
    front.files(this.scheme, this);
    return workspace.onDidCloseTextDocument(({ uri }) => this.served.delete(uri.toString()));
  }

  uri(key: Key): Uri {
    const authority = Buffer.from(JSON.stringify(key)).toString('hex');
    return Uri.from({ scheme: this.scheme, authority, path: uriOf(key.path).path });
  }

  keyOf(uri: unknown): Key | undefined {
    if (!(uri instanceof Uri) || uri.scheme !== this.scheme || !uri.authority) return undefined;
    const key = JSON.parse(keyText(uri)) as Key;
    // The editor also asks for a file's folders and neighbours.
    return basename(key.path) === posix.basename(uri.path) ? key : undefined;
  }

  /** The version that a tab's input shows, alone or on the left of a diff. */
  keyIn(input: unknown): Key | undefined {
    if (input instanceof TabInputTextDiff) return this.keyOf(input.original);
    return input instanceof TabInputText ? this.keyOf(input.uri) : undefined;
  }

  tabs(): { tab: Tab; key: Key }[] {
    return allTabs().flatMap((tab) => {
      const key = this.keyIn(tab.input);
      return key ? [{ tab, key }] : [];
    });
  }

  /**
   * Tells the editor of the open versions that are different now.
   * @param sourceOf what a version is made from, if known. While that is the same object, it is not read again.
   */
  async refresh(sourceOf: (key: Key) => object | undefined): Promise<void> {
    for (const version of [...this.served.values()]) {
      const { uri, mtime, key } = version;
      const source = sourceOf(key);
      if (source && source === version.source) continue;
      version.source = source;
      if ((await this.load(uri)).mtime !== mtime) this.changes.fire([{ type: FileChangeType.Changed, uri }]);
    }
  }

  async stat(uri: Uri): Promise<FileStat> {
    const { bytes, mtime } = await this.load(uri);
    const key = this.keyOf(uri);
    const permissions = key && this.writable?.allows(key) ? undefined : FilePermission.Readonly;
    return { type: FileType.File, ctime: 0, mtime, size: bytes.length, permissions };
  }

  async writeFile(uri: Uri, content: Uint8Array): Promise<void> {
    const key = this.keyOf(uri);
    if (key && this.writable?.allows(key)) await this.writable.write(key, Buffer.from(content));
    else refuse();
  }

  async readFile(uri: Uri): Promise<Uint8Array> {
    return (await this.load(uri)).bytes;
  }

  readDirectory(): [] {
    return [];
  }

  private async load(uri: Uri) {
    const key = this.keyOf(uri);
    if (!key) throw FileSystemError.FileNotFound(uri);
    const old = this.served.get(uri.toString());
    const bytes = (await this.read(key)) ?? old?.bytes;
    // A tab that came back after a reload with unsaved text can only be saved over something older.
    if (!bytes) return { uri, bytes: Buffer.alloc(0), mtime: 0 };
    const version = old?.bytes.equals(bytes)
      ? old
      : { uri, key, bytes, mtime: Math.max(Date.now(), (old?.mtime ?? 0) + 1) };
    this.served.set(uri.toString(), version);
    return version;
  }
}
