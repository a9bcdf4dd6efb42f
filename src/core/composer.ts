// What the composer and the host say to each other.
import type { Attachment, Message, SlashCommand } from './attachments';

/** Characters of text that one message may carry in attachments: about 100,000 tokens. */
export const MAX_TEXT = 400_000;
/** The strictest provider takes 5 MB of base64. */
export const MAX_IMAGE_BYTES = 3_750_000;
export const IMAGE_TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];

export const tooLong = (name: string): string =>
  `${name} is too long to attach: the limit is ${MAX_TEXT.toLocaleString('en')} characters. Save it in the workspace and mention it with @, so that the agent can search it.`;
export const notText = (name: string): string =>
  `${name} is a binary file. Only text and PNG, JPEG, GIF or WebP images can be attached. Type its path if the agent should work on it.`;

/** For a TextDecoder, from a file's first bytes. Nothing if they are not text. */
export function encodingOf(head: Uint8Array): string | undefined {
  if (head[0] === 0xff && head[1] === 0xfe) return 'utf-16le';
  if (head[0] === 0xfe && head[1] === 0xff) return 'utf-16be';
  return head.includes(0) || String.fromCharCode(...head.subarray(0, 5)) === '%PDF-' ? undefined : 'utf-8';
}

/** A row of the "@" menu. */
export interface Mention {
  name: string;
  detail: string;
  /** Takes the place of "@…" in the text. It has no "@", on which some CLIs read the file once more. */
  words: string;
  /** A symbol's has no text until it is admitted. */
  attachment: Attachment;
}

/** What the page can ask the host, and the answers. */
export interface Questions {
  /** `partial`: the files are still being listed, so ask again. */
  files(query: string): { mentions: Mention[]; partial: boolean };
  symbols(query: string): Mention[];
  commands(nothing: null): SlashCommand[];
  /** Earlier prompts, newest first. */
  history(nothing: null): string[];
  /** Checks what was picked, or dropped as a URI. */
  admit(candidate: Attachment | { kind: 'uri'; uri: string }): Attachment;
  /** `data` is the text, or an image in base64. */
  store(content: { kind: 'image' | 'paste'; name: string; data: string }): Attachment;
  /** A stored image, in base64. */
  image(id: string): string;
}

export type Question = {
  [T in keyof Questions]: { topic: T; about: Parameters<Questions[T]>[0] };
}[keyof Questions];

export type ComposerUpdate =
  /** Gives a message back to the composer, ahead of whatever is typed there, because it was not delivered. */
  | ({ type: 'restore' } & Message)
  | { type: 'attach'; attachments: Attachment[] }
  /** Follows each `reset`: what was left unsent in that session. */
  | ({ type: 'draft' } & Message)
  /** `edited`: it is the same selection as before, but the text around or in it has changed. */
  | { type: 'selection'; selection?: Attachment; edited?: boolean }
  | { type: 'reply'; id: number; answer?: unknown; error?: string };

export type ComposerRequest =
  | ({ type: 'send' } & Message)
  /** Names its session, because the page may have been given another since. */
  | ({ type: 'draft'; session?: string } & Message)
  | { type: 'ask'; id: number; question: Question }
  | { type: 'queue'; id: string; action: 'hold' | 'release' | 'remove' | 'send' }
  /** `keep` stores the text as `edit` does, but the message stays held. */
  | { type: 'queue'; id: string; action: 'edit' | 'keep'; text: string };
