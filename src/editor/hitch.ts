// The services of one window. It owns every disposable.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { window, workspace, type Disposable, type ExtensionContext, type LogOutputChannel, type Uri } from 'vscode';
import { lstat } from '../changes/disk';
import { Git } from '../changes/git';
import { Lookout } from '../changes/lookout';
import { Folders } from '../changes/folders';
import { Emitter } from '../core/emitter';
import { messageOf } from '../core/failure';
import { Logbook } from '../core/logbook';
import type { ChatState } from '../core/messages';
import { Redactor } from '../core/redact';
import { ownEnv } from '../runtime/environment';
import { Links } from '../runtime/environments/links';
import { isInside, realPath } from '../runtime/paths';
import { logActivity } from '../sessions/activity';
import { Attachments } from '../sessions/attachments';
import type { SessionHost } from '../sessions/host';
import type { Tracing } from '../sessions/otlp/tracing';
import { Profiles } from '../sessions/profiles';
import { Races } from '../sessions/races/races';
import { Rests } from '../sessions/rests';
import { Sessions, type NewSession } from '../sessions/sessions';
import { UNTRUSTED } from '../sessions/turn';
import { ToolServer } from '../tools/server';
import { sources } from './composer/sources';
import { Documents } from './documents';
import type { Front } from './front';
import { rememberSettings, settings } from './settings';
import { editorTools } from './tools';
import { startTracing } from './tracing';
import { labelCopies, workspaceFolders } from './uris';
import { trackUserWrites } from './user-writes';

export const NO_FOLDER: NonNullable<ChatState['problem']> = {
  message: 'Open a folder first. An agent works in a folder, and Hitch tracks what it changes there.',
  fixes: [{ action: 'open-folder' }],
};

export const secretKey = (name: string): string => `secret:${name}`;

/** Even looking for agents runs the user's login shell. */
export function requireTrust(): void {
  if (!workspace.isTrusted) throw new Error(UNTRUSTED.message);
}

export class Hitch {
  readonly host: SessionHost;
  readonly sessions: Sessions;
  readonly races: Races;
  readonly documents = new Documents();
  readonly earlySaves = new Emitter<Uri>();
  readonly output: LogOutputChannel;
  readonly logbook: Logbook;
  readonly tracing: Tracing;
  /** The stored sessions of the open folders have been found. */
  loaded: Promise<void>;

  constructor(
    readonly context: ExtensionContext,
    readonly front: Front,
  ) {
    this.own(rememberSettings());
    const storage = context.globalStorageUri.fsPath;
    const redactor = new Redactor();
    this.output = window.createOutputChannel('Hitch', { log: true });
    this.logbook = new Logbook(this.output, redactor);
    const { log } = this.logbook;
    const env = ownEnv();
    const program = () => readFile(context.asAbsolutePath(join('dist', 'main.js')));
    const links = new Links({ env, log, storage: join(storage, 'images'), program });
    const harnesses = { homes: join(storage, 'homes'), env, log, links };
    const git = new Git(env, () => settings.gitPrograms());
    const lookout = new Lookout(context.asAbsolutePath(join('dist', 'lookout.js')), (error) =>
      log.warn(`Snapshots go on without their second thread: ${messageOf(error)}`),
    );
    const folders = new Folders(join(storage, 'folders'), git, this.documents, settings.limits, storage, lookout);
    const secret = async (name: string) => context.secrets.get(secretKey(name));
    const profiles = new Profiles({ ...settings, secret }, harnesses, redactor);
    const attachments = new Attachments(join(storage, 'attachments'), git, sources);
    this.host = {
      editor: this.documents,
      editorTools: editorTools(this),
      toolServer: new ToolServer(redactor, log),
      attachments,
      folders,
      profiles,
      project: (folder) => settings.project(this.sessions.originOf(folder)),
      rests: new Rests(join(storage, 'rests.json'), profiles, log),
      harnesses,
      redactor,
      log,
    };
    this.sessions = new Sessions(this.host, join(storage, 'sessions'));
    this.races = new Races(this.sessions, join(storage, 'races'));
    labelCopies((path) => this.sessions.originOf(path));
    this.tracing = startTracing(context, this.host, this.sessions);
    this.loaded = this.reload();
    this.own(
      this.output,
      lookout,
      this.host.toolServer,
      ...logActivity(this.sessions, log),
      this.sessions.filesChanged.on((session) => this.races.noteApplied(session)),
      ...trackUserWrites(folders, log, this.earlySaves),
      workspace.onDidChangeWorkspaceFolders(() => {
        this.loaded = this.reload().then(() => this.sessions.changed.fire(undefined));
      }),
    );
  }

  own(...disposables: Disposable[]): void {
    this.context.subscriptions.push(...disposables);
  }

  /** Finds sessions that other windows have started, too. */
  async reload(): Promise<void> {
    const homes = workspaceFolders().map(({ real }) => real);
    await Promise.all([this.sessions.load(homes), this.races.load(homes)]);
  }

  /** For work that nobody waits for. */
  background(work: PromiseLike<unknown>): void {
    work.then(undefined, (error) => this.host.log.error(messageOf(error)));
  }

  /** Where a session works: in `folder`, or else in all workspace folders. */
  placeOf(folder?: Uri): Pick<NewSession, 'home' | 'folders'> {
    const all = workspaceFolders().map(({ real }) => real);
    const [first] = all;
    if (!first) throw new Error(NO_FOLDER.message);
    if (!folder) return { home: first, folders: all };

    const real = realPath(folder.fsPath);
    const home = folder.scheme === 'file' ? all.find((root) => isInside(root, real)) : undefined;
    if (!home)
      throw new Error(`${folder.fsPath} is outside this workspace. Pass a workspace folder, or a folder inside one.`);
    if (!lstat(real)?.isDirectory())
      throw new Error(`${folder.fsPath} is not a folder. Create it first, or pass another.`);
    return { home, folders: [real] };
  }

  /** For a closing window. */
  async shutDown(): Promise<void> {
    await Promise.all([this.races.shutDown(), this.sessions.shutDown()]);
    await this.tracing.close();
  }
}
