// All that a window pays for until Hitch is used: it answers the editor's first call by loading the rest. Keep its
// imports few, since they make up the bundle that is activated.
import {
  commands,
  Disposable,
  EventEmitter,
  window,
  workspace,
  type Event,
  type ExtensionContext,
  type FileChangeEvent,
  type FileSystemProvider,
  type TreeDataProvider,
  type TreeView,
  type WebviewPanelSerializer,
  type WebviewViewProvider,
} from 'vscode';

type Handler = (...args: unknown[]) => unknown;

interface Manifest {
  contributes: { commands: { command: string }[] };
}

const TREES = ['hitch.changes', 'hitch.sessions', 'hitch.harnesses'] as const;
const PANELS = ['hitch.chatTab', 'hitch.board'] as const;
/** Each with whether it is read-only. */
const SCHEMES = { 'hitch-review': true, 'hitch-preview': false };

export class Front {
  private readonly served = new Map<string, object>();
  private readonly events = new Map<string, EventEmitter<unknown>>();
  private readonly trees = new Map<string, TreeView<unknown>>();

  /** @param start loads the rest, which then says what serves each id */
  constructor(
    private readonly context: ExtensionContext,
    private readonly start: () => Promise<unknown>,
  ) {
    const own = (disposable: Disposable) => context.subscriptions.push(disposable);
    for (const { command } of (context.extension.packageJSON as Manifest).contributes.commands)
      own(commands.registerCommand(command, this.standIn<{ run: Handler }>(command, ['run']).run));
    for (const id of TREES) {
      const provider = this.standIn<TreeDataProvider<unknown>>(id, ['getChildren', 'getTreeItem']);
      const view = window.createTreeView(id, {
        treeDataProvider: { ...provider, onDidChangeTreeData: this.event(id) },
      });
      this.trees.set(id, view);
      own(view);
    }
    for (const id of PANELS)
      own(window.registerWebviewPanelSerializer(id, this.standIn(id, ['deserializeWebviewPanel'])));
    const chat = this.standIn<WebviewViewProvider>('hitch.chat', ['resolveWebviewView']);
    own(window.registerWebviewViewProvider('hitch.chat', chat, { webviewOptions: { retainContextWhenHidden: true } }));
    for (const [scheme, isReadonly] of Object.entries(SCHEMES)) {
      const calls = ['stat', 'readFile', 'writeFile', 'readDirectory', 'createDirectory', 'delete', 'rename'] as const;
      const files: FileSystemProvider = {
        ...this.standIn<FileSystemProvider>(scheme, calls),
        onDidChangeFile: this.event<FileChangeEvent[]>(scheme),
        watch: () => Disposable.from(),
      };
      own(workspace.registerFileSystemProvider(scheme, files, { isReadonly, isCaseSensitive: true }));
    }
  }

  /** One that the manifest does not list cannot be called before the rest has loaded. */
  command(id: string, run: Handler): void {
    if (this.served.has(id)) this.served.set(id, { run });
    else this.context.subscriptions.push(commands.registerCommand(id, run));
  }

  tree<Row>(id: (typeof TREES)[number], provider: TreeDataProvider<Row>): TreeView<Row> {
    this.serve(id, provider, provider.onDidChangeTreeData);
    return this.trees.get(id) as TreeView<Row>;
  }

  panel(id: (typeof PANELS)[number], serializer: WebviewPanelSerializer): void {
    this.serve(id, serializer);
  }

  chat(provider: WebviewViewProvider): void {
    this.serve('hitch.chat', provider);
  }

  files(scheme: string, provider: Omit<FileSystemProvider, 'watch'>): void {
    this.serve(scheme, provider, provider.onDidChangeFile);
  }

  private serve(id: string, part: object, event?: Event<unknown>): void {
    this.served.set(id, part);
    if (event) this.context.subscriptions.push(event((value) => this.events.get(id)?.fire(value)));
  }

  private event<T>(id: string): Event<T> {
    const emitter = new EventEmitter<T>();
    this.events.set(id, emitter);
    return emitter.event;
  }

  private standIn<T>(id: string, methods: readonly (keyof T & string)[]): T {
    const none = {};
    this.served.set(id, none);
    const call = (method: string, args: unknown[]) => {
      const part = this.served.get(id) as Record<string, Handler | undefined>;
      if (!part[method]) throw new Error(`Nothing in Hitch serves ${id}.`);
      return part[method](...args);
    };
    const forward =
      (method: string): Handler =>
      (...args) =>
        this.served.get(id) === none ? this.start().then(() => call(method, args)) : call(method, args);
    return Object.fromEntries(methods.map((method) => [method, forward(method)])) as T;
  }
}
