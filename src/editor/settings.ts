import { commands, ConfigurationTarget, Disposable, workspace } from 'vscode';
import { DEFAULT_LIMITS, type Limits } from '../changes/state';
import { uriOf } from './uris';

/** From user settings only: a repository must not be able to choose what runs. */
const read = (key: string) => workspace.getConfiguration('hitch').inspect<unknown>(key)?.globalValue;

/** Reading is slow, and each change of a session's state asks. */
let known: Map<string, unknown> | undefined;

function own(key: string): unknown {
  if (known && !known.has(key)) known.set(key, read(key));
  return known ? known.get(key) : read(key);
}

/** Call before anything else listens for changed settings, or that would be told the old ones. */
export function rememberSettings(): Disposable {
  known = new Map();
  return Disposable.from(
    workspace.onDidChangeConfiguration(() => known?.clear()),
    new Disposable(() => (known = undefined)),
  );
}

const write = (key: string, value: unknown) =>
  workspace.getConfiguration('hitch').update(key, value, ConfigurationTarget.Global);

/** Settings that a trusted workspace may give too. The manifest keeps an untrusted one's out. */
const inFolder = (folder?: string) => workspace.getConfiguration('hitch', folder === undefined ? null : uriOf(folder));

/** Opens the file that gives the setting its value. */
export function revealSetting(key: string, folder?: string): PromiseLike<unknown> {
  const { workspaceValue, workspaceFolderValue } = inFolder(folder).inspect(key) ?? {};
  const isFolders = workspace.workspaceFile && workspaceFolderValue !== undefined;
  const file = isFolders
    ? 'FolderSettingsFile'
    : workspaceValue === undefined
      ? 'SettingsJson'
      : 'WorkspaceSettingsFile';
  return commands.executeCommand(`workbench.action.open${file}`, { revealSetting: { key: `hitch.${key}` } });
}

function positive(key: string, unit: number, fallback: number): number {
  const value = own(key);
  return typeof value === 'number' && value > 0 ? value * unit : fallback;
}

export const settings = {
  profiles: (): unknown => own('profiles'),

  defaultProfile(): string | undefined {
    const name = own('defaultProfile');
    return typeof name === 'string' ? name : undefined;
  },

  setDefaultProfile: (name: string): PromiseLike<void> => write('defaultProfile', name),

  /** The others stay as they are written, wrong ones too. @param change gives `undefined` to remove the profile */
  async changeProfile(name: string, change: (written?: object) => object | undefined): Promise<void> {
    const all = read('profiles') ?? {};
    if (typeof all !== 'object' || Array.isArray(all)) {
      throw new Error('The setting hitch.profiles must be an object of profiles by name. Correct it first.');
    }
    const profiles = new Map<string, object | undefined>(Object.entries(all));
    profiles.set(name, change(profiles.get(name)));
    const kept = [...profiles].filter(([, profile]) => profile !== undefined);
    await write('profiles', kept.length > 0 ? Object.fromEntries(kept) : undefined);
  },

  project: (folder: string) => ({
    verify: inFolder(folder).get<unknown>('verify'),
    isolation: inFolder(folder).get<unknown>('isolation'),
  }),

  checkCommand(folder: string): string {
    const command = inFolder(folder).get<unknown>('verify.command');
    return typeof command === 'string' ? command.trim() : '';
  },

  async setCheckCommand(folder: string, command: string): Promise<void> {
    const { workspaceFolderValue: written } = inFolder(folder).inspect<unknown>('verify') ?? {};
    const rest = typeof written === 'object' ? written : {};
    await inFolder(folder).update('verify', { ...rest, command }, ConfigurationTarget.WorkspaceFolder);
  },

  race(): { atOnce: number; judge: string } {
    const judge = own('race.judge');
    return { atOnce: Math.ceil(positive('race.atOnce', 1, 3)), judge: typeof judge === 'string' ? judge : '' };
  },

  otlp: () => ({ endpoint: own('otlp.endpoint'), headers: own('otlp.headers') }),

  limits: (): Limits => ({
    maxFileBytes: positive('review.maxFileSizeMB', 2 ** 20, DEFAULT_LIMITS.maxFileBytes),
    maxFiles: positive('review.maxFiles', 1, DEFAULT_LIMITS.maxFiles),
    maxStoreBytes: positive('review.maxStoreSizeMB', 2 ** 20, DEFAULT_LIMITS.maxStoreBytes),
  }),

  /** The Git that VS Code was told to use, then the one on the PATH. */
  gitPrograms(): string[] {
    const configured = workspace.getConfiguration('git').get<unknown>('path');
    return [...[configured].flat().filter((path): path is string => typeof path === 'string' && path !== ''), 'git'];
  },
};
