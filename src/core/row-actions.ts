// What the rows of the conversation ask of the editor.

/** A file as an agent names it: the path may be relative, or only the end of one. Lines and columns count from 1. */
export interface Place {
  path: string;
  line?: number;
  column?: number;
  endLine?: number;
}

export type RowRequest =
  | ({ type: 'open-file' } & Place)
  | { type: 'open-output'; file: string }
  /** An http, https or mailto link. */
  | { type: 'open-link'; url: string }
  | { type: 'copy'; text: string }
  /** At the cursor of the text editor that was last used. */
  | { type: 'insert'; text: string }
  /** Answers to a turn that ended in Plan mode. */
  | { type: 'approve-plan' }
  | { type: 'revise-plan'; text: string };
