// An approval as the user is asked it and the journal stores it.
import type { Action } from './events';

export interface ApprovalFile {
  path: string;
  /** The path as shown: relative, where it is inside the workspace. */
  label: string;
  /** Absent if the result could not be worked out, so that there is no diff. */
  preview?: { kind: 'added' | 'modified' | 'deleted'; added: number; removed: number };
}

export interface ApprovalRequest {
  id: string;
  kind: Action['kind'];
  title: string;
  /** The command, the plan (Markdown) or the tool's input. */
  detail?: string;
  files: ApprovalFile[];
  /** The proposed side of the diff can be changed before it is allowed. */
  amendable?: boolean;
  /** What "Allow for this session" would cover, in words. Absent where it is not on offer. */
  scope?: string;
  /** Hitch itself asks, before the agent starts. `detail` is prose, and `files` are for the user to read. */
  fromHitch?: boolean;
}

/** `stale`: the file changed after the preview was made. `withdrawn`: nobody waits for the answer any more. */
export type ApprovalOutcome = 'allowed' | 'rejected' | 'stale' | 'withdrawn';

/** What the user said besides yes or no. */
export interface Remark {
  reason?: string;
  amended?: boolean;
  always?: boolean;
}
