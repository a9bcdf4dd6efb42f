// Serves versions of files that are not on disk. As bytes, so that the editor decodes them like the file beside them.
import {
  Disposable,
  EventEmitter,
  FileChangeType,
  FilePermission,
  FileSystemError,
  FileType,
  TabInputCustom,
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
import { uriOf } from './uris';

const refuse = (): never => {
  throw FileSystemError.NoPermissions();
};

/** `Key` says which version of `path` is meant. It travels in the URI's query. */
export class Versions<Key extends { path: string }> implements FileSystemProvider {
  private readonly changes = new EventEmitter<FileChangeEvent[]>();
  private readonly served = new Map<string, { uri: Uri; bytes: Buffer; mtime: number }>();
  readonly onDidChangeFile = this.changes.event;
  readonly createDirectory = refuse;
  readonly delete = refuse;
  readonly rename = refuse;

  constructor(
    readonly scheme: string,
    private readonly read: (key: Key) => Promise<Buffer | undefined> | Buffer | undefined,
    private readonly writable?: { allows(key: Key): boolean; write(key: Key, bytes: Buffer): void },
  ) {}

  register(): Disposable {
    return Disposable.from(
      workspace.registerFileSystemProvider(this.scheme, this, { isReadonly: !this.writable, isCaseSensitive: true }),
      workspace.onDidCloseTextDocument(({ uri }) => this.served.delete(uri.toString())),
    );
  }

  uri(key: Key): Uri {
    return Uri.from({ scheme: this.scheme, path: uriOf(key.path).path, query: JSON.stringify(key) });
  }

  keyOf(uri: unknown): Key | undefined {
    return uri instanceof Uri && uri.scheme === this.scheme && uri.query ? (JSON.parse(uri.query) as Key) : undefined;
  }

  /** The version that a tab's input shows, alone or on the left of a diff. */
  keyIn(input: unknown): Key | undefined {
    if (input instanceof TabInputTextDiff) return this.keyOf(input.original);
    return input instanceof TabInputText || input instanceof TabInputCustom ? this.keyOf(input.uri) : undefined;
  }

  tabs(): { tab: Tab; key: Key }[] {
    return window.tabGroups.all
      .flatMap((group) => group.tabs)
      .flatMap((tab) => {
        const key = this.keyIn(tab.input);
        return key ? [{ tab, key }] : [];
      });
  }

  /** Tells the editor of the open versions that are different now. */
  async refresh(): Promise<void> {
    for (const { uri, mtime } of [...this.served.values()]) {
      if ((await this.load(uri)).mtime !== mtime) this.changes.fire([{ type: FileChangeType.Changed, uri }]);
    }
  }

  async stat(uri: Uri): Promise<FileStat> {
    const { bytes, mtime } = await this.load(uri);
    const key = this.keyOf(uri);
    const permissions = key && this.writable?.allows(key) ? undefined : FilePermission.Readonly;
    return { type: FileType.File, ctime: 0, mtime, size: bytes.length, permissions };
  }

  writeFile(uri: Uri, content: Uint8Array): void {
    const key = this.keyOf(uri);
    if (key && this.writable?.allows(key)) this.writable.write(key, Buffer.from(content));
    else refuse();
  }

  async readFile(uri: Uri): Promise<Uint8Array> {
    return (await this.load(uri)).bytes;
  }

  readDirectory(): [] {
    return [];
  }

  watch(): Disposable {
    return Disposable.from();
  }

  private async load(uri: Uri) {
    const key = this.keyOf(uri);
    if (!key) throw FileSystemError.FileNotFound(uri);
    const old = this.served.get(uri.toString());
    const bytes = (await this.read(key)) ?? old?.bytes ?? Buffer.alloc(0);
    const version = old?.bytes.equals(bytes) ? old : { uri, bytes, mtime: Math.max(Date.now(), (old?.mtime ?? 0) + 1) };
    this.served.set(uri.toString(), version);
    return version;
  }
}
