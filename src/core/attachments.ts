// What the user sends: words, and the things attached to them. Journals hold these, so only add to them.

/** Lines count from 1, and `to` is the last one. Paths are absolute. */
export type Attachment =
  | { kind: 'file' | 'folder'; path: string }
  /** A selection or a symbol, with its text as the editor had it. */
  | { kind: 'lines'; path: string; from: number; to: number; text: string; symbol?: string }
  /** The editor's problems, or git's uncommitted changes, as they are when the message is delivered. */
  | { kind: 'problems' | 'diff' }
  /** Text that Hitch made for the prompt, such as one diagnostic. */
  | { kind: 'note'; label: string; text: string }
  /** An image, or text too long for the message box. `id` names its bytes in Hitch's storage. */
  | { kind: 'image' | 'paste'; id: string; name: string; mimeType: string; bytes: number };

export interface Message {
  text: string;
  attachments?: Attachment[];
}

export interface QueuedMessage extends Message {
  id: string;
}

/** What the harness offers after a "/". `name` is without the slash. */
export interface SlashCommand {
  name: string;
  description?: string;
  /** What may follow the name. */
  hint?: string;
}

/** What a prompt would call, were there a command of that name. */
export function commandIn(text: string): { name: string; args: string } | undefined {
  const [, name, args = ''] = /^\/([\w:.-]+)(?:\s([^]*))?$/.exec(text) ?? [];
  return name ? { name, args: args.trim() } : undefined;
}
