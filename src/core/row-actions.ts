// What the rows of the conversation ask of the editor.

export type RowRequest =
  | { type: 'open-file'; path: string }
  | { type: 'open-output'; file: string }
  /** An http, https or mailto link. */
  | { type: 'open-link'; url: string }
  | { type: 'copy'; text: string };
