export type FailureKind =
  | 'not-installed'
  | 'too-old'
  | 'signed-out'
  | 'rate-limited'
  | 'out-of-credit'
  | 'provider'
  | 'timeout'
  | 'crashed'
  | 'bad-profile'
  | 'bad-output'
  | 'bad-setting'
  | 'environment'
  | 'hook'
  | 'untrusted';

/** A way out of a failure. The chat shows each as a button. */
export type Fix =
  | { action: 'install' | 'update' | 'sign-in'; harness: string }
  | { action: 'use-existing-setup'; profile: string }
  | { action: 'set-secret'; name: string }
  | { action: 'choose-model' | 'choose-effort' }
  | { action: 'edit-verify' | 'edit-isolation' | 'isolate' }
  | { action: 'edit-profiles' | 'install-git' | 'open-folder' | 'trust' | 'show-log' };

/** The message names the cause and the fix, in words fit for the user. */
export interface Failure {
  kind: FailureKind;
  message: string;
  fixes?: Fix[];
  /** For a limit: when it ends, in epoch milliseconds, if the provider says. Never a harness's own back-off. */
  resetsAt?: number;
  /** Where more is known than the kind: the process was killed from outside, or the model's server gave no answer. */
  cause?: 'killed' | 'unreachable';
}

/** A failure that waiting, or another account, gets round. */
export const isLimit = ({ kind }: Pick<Failure, 'kind'>): boolean =>
  kind === 'rate-limited' || kind === 'out-of-credit';

/** Carries a failure up through code that throws. */
export class FailureError extends Error {
  constructor(readonly failure: Failure) {
    super(failure.message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function failureOf(error: unknown): Failure {
  if (error instanceof FailureError) return error.failure;
  const cause = messageOf(error);
  const full = /ENOSPC|EDQUOT|No space left on device|Out of diskspace|quota exceeded/i.test(cause);
  const message = full ? `The disk is full. Free some space, then try again. (${cause})` : cause;
  return { kind: 'crashed', message, fixes: [{ action: 'show-log' }] };
}

const FIX_LABELS: Record<Fix['action'], string> = {
  install: 'Install',
  update: 'Update',
  'sign-in': 'Sign In',
  'use-existing-setup': 'Use My Existing Setup',
  'set-secret': 'Set Secret',
  'choose-model': 'Choose Model',
  'choose-effort': 'Choose Effort',
  'edit-profiles': 'Edit Profiles',
  'edit-verify': 'Edit Setting',
  'edit-isolation': 'Edit Setting',
  isolate: 'Run Isolated',
  'install-git': 'Download Git',
  'open-folder': 'Open Folder',
  trust: 'Manage Workspace Trust',
  'show-log': 'Show Log',
};

export const fixLabel = (fix: Fix): string => FIX_LABELS[fix.action];
