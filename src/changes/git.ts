import { devNull } from 'node:os';
import type { Readable } from 'node:stream';
import { execa } from 'execa';
import which from 'which';
import { FailureError } from '../core/failure';

interface GitOptions {
  cwd: string;
  input?: string | Readable;
}

const NO_GIT = new FailureError({
  kind: 'not-installed',
  message:
    'Git was not found on the PATH. Hitch needs it to store snapshots, so that edits can be undone. ' +
    'Install Git or set git.path, then send the prompt again.',
  fixes: [{ action: 'install-git' }],
});

export class Git {
  private program: string | undefined;

  /** @param candidates programs to try in order, by name or path */
  constructor(
    readonly env: Record<string, string>,
    private readonly candidates: () => string[] = () => ['git'],
  ) {}

  /** @throws FailureError if there is no git. */
  async locate(): Promise<string> {
    for (const candidate of this.candidates()) {
      this.program ??= (await which(candidate, { nothrow: true, path: this.env.PATH ?? this.env.Path })) ?? undefined;
    }
    if (!this.program) throw NO_GIT;
    return this.program;
  }

  /** Runs in Hitch's own store, where none of the user's configuration applies. */
  inStore(args: string[], options: GitOptions): Promise<Buffer> {
    const noConfig = process.platform === 'win32' ? '/dev/null' : devNull;
    return this.run(args, options, { GIT_DIR: options.cwd, GIT_CONFIG_GLOBAL: noConfig, GIT_CONFIG_NOSYSTEM: '1' });
  }

  /** Asks about the user's repository without writing to it or running its helpers. "" if git has no answer. */
  async query(cwd: string, args: string[]): Promise<string> {
    await this.locate();
    return this.run(['-c', 'core.fsmonitor=false', ...args], { cwd }, { GIT_OPTIONAL_LOCKS: '0' }).then(
      (output) => output.toString(),
      () => '',
    );
  }

  private async run(args: string[], { cwd, input }: GitOptions, extra: Record<string, string>): Promise<Buffer> {
    // An editor started from a git hook inherits GIT_DIR and the like, which would point us at that repository.
    const inherited = Object.entries(this.env).filter(([name]) => !/^GIT_(?!CONFIG_GLOBAL$|EXEC_PATH$)/.test(name));
    const result = await execa(await this.locate(), args, {
      cwd,
      input: input ?? '',
      env: { ...Object.fromEntries(inherited), ...extra },
      extendEnv: false,
      encoding: 'buffer',
      stripFinalNewline: false,
      maxBuffer: Infinity,
      reject: false,
    });
    if (result.failed) {
      const reason = Buffer.from(result.stderr ?? '').toString() || (result.shortMessage ?? '');
      throw new Error(`git ${args[0]} failed in ${cwd}: ${reason.trim()}`);
    }
    return Buffer.from(result.stdout.buffer, result.stdout.byteOffset, result.stdout.length);
  }
}
