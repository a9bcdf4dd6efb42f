// What sessions need from the window around them.
import type { Folders } from '../changes/folders';
import type { Log } from '../core/log';
import type { Redactor } from '../core/redact';
import type { Host as HarnessHost } from '../harnesses';
import type { ToolServer } from '../tools/server';
import type { Tool } from '../tools/tool';
import type { Attachments } from './attachments';
import type { Profiles } from './profiles';
import type { ProjectSource } from './project';
import type { Rests } from './rests';

export interface Editor {
  isTrusted(): boolean;
  /** The real paths of the files with unsaved text. */
  unsavedFiles(): string[];
  /** Saves as the user would. Resolves to the files that could not be saved. */
  save(files: string[]): Promise<string[]>;
}

export interface SessionHost {
  editor: Editor;
  /** For agents whose profile has not turned them off. */
  editorTools: Tool[];
  toolServer: ToolServer;
  attachments: Attachments;
  folders: Folders;
  profiles: Profiles;
  project: ProjectSource;
  rests: Rests;
  harnesses: HarnessHost;
  redactor: Redactor;
  log: Log;
}
