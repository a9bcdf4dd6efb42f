import { ConfigurationTarget, workspace } from 'vscode';
import { DEFAULT_LIMITS, type Limits } from '../changes/state';

/** From user settings only: a repository must not be able to choose what runs. */
const own = <T>(key: string) => workspace.getConfiguration('hitch').inspect<T>(key)?.globalValue;

const write = (key: string, value: unknown) =>
  workspace.getConfiguration('hitch').update(key, value, ConfigurationTarget.Global);

function positive(key: string, unit: number, fallback: number): number {
  const value = own<unknown>(key);
  return typeof value === 'number' && value > 0 ? value * unit : fallback;
}

export const settings = {
  profiles: (): unknown => own('profiles'),

  defaultProfile(): string | undefined {
    const name = own<unknown>('defaultProfile');
    return typeof name === 'string' ? name : undefined;
  },

  setDefaultProfile: (name: string): PromiseLike<void> => write('defaultProfile', name),

  /** The others stay as they are written, wrong ones too. @param change gives `undefined` to remove the profile */
  async changeProfile(name: string, change: (written?: object) => object | undefined): Promise<void> {
    const all = own<unknown>('profiles') ?? {};
    if (typeof all !== 'object' || Array.isArray(all)) {
      throw new Error('The setting hitch.profiles must be an object of profiles by name. Correct it first.');
    }
    const profiles = new Map<string, object | undefined>(Object.entries(all));
    profiles.set(name, change(profiles.get(name)));
    const kept = [...profiles].filter(([, profile]) => profile !== undefined);
    await write('profiles', kept.length > 0 ? Object.fromEntries(kept) : undefined);
  },

  otlp: () => ({ endpoint: own<unknown>('otlp.endpoint'), headers: own<unknown>('otlp.headers') }),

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
