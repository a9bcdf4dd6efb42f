// Keeps the bytes of what the user attached, and turns attachments into what the agent is sent.
import { randomUUID } from 'node:crypto';
import { constants } from 'node:fs';
import { copyFile, mkdir, readdir, readFile, rm, stat, writeFile } from 'node:fs/promises';
import { basename, join } from 'node:path';
import type { Git } from '../changes/git';
import type { Attachment } from '../core/attachments';
import { MAX_IMAGE_BYTES, MAX_TEXT, tooLong } from '../core/composer';
import { messageOf } from '../core/failure';
import type { Prompt } from '../harnesses/harness';
import { isInside, relativePath } from '../runtime/paths';
import { block } from './context';
import { fenced } from './export';
import { imageTypeOf, readContent } from './file-content';
import { uncommittedDiff } from './git-diff';

/** A longer file is only named, and the agent reads what it needs. */
const MAX_FILE_BYTES = 100_000;
const MAX_ENTRIES = 200;
/** A message that is on its way, or has just come back, is in no draft. */
const GRACE_MS = 24 * 60 * 60 * 1000;

/** What only the editor knows. */
export interface Sources {
  problems(folders: readonly string[]): string;
}

interface Place {
  dir: string;
  folders: readonly string[];
  /** The user's folders, where the agent's are a copy. */
  origins?: readonly string[];
}

type Image = NonNullable<Prompt['images']>[number];

/** A path that resolves for an agent that works in the first folder. */
export function pathForAgent([first]: readonly string[], path: string): string {
  return first && isInside(first, path) ? relativePath(first, path) || '.' : path;
}

export const storedIds = (attachments: Attachment[] = []): string[] =>
  attachments.flatMap((each) => ('id' in each ? [each.id] : []));

const keptIn = (dir: string) => join(dir, 'attachments');

const quoted = (heading: string, text: string) => `${heading}\n${fenced(text)}`;

/** A CLI may read any file that its prompt names as "@path". Attached text must not make it read outside the workspace. */
const defused = (text: string) => text.replace(/(?<![\w'"`@])@(?=[/\\~]|[a-z]:[/\\]|\S{0,200}\.\.[/\\])/gi, '@\u200b');

export class Attachments {
  /** @param storage a folder for the bytes of what is attached but not yet sent */
  constructor(
    readonly storage: string,
    readonly git: Git,
    readonly sources: Sources,
  ) {}

  /** @param data the text, or an image in base64 @throws an error fit for the user */
  async store(kind: 'image' | 'paste', name: string, data: string): Promise<Attachment> {
    if (kind === 'paste' && data.length > MAX_TEXT) throw new Error(tooLong(name));
    const bytes = Buffer.from(data, kind === 'image' ? 'base64' : 'utf8');
    const mimeType = kind === 'image' ? imageTypeOf(bytes) : 'text/plain';
    if (!mimeType) throw new Error(`${name} is not a PNG, JPEG, GIF or WebP image.`);
    if (bytes.length > MAX_IMAGE_BYTES) throw new Error(`${name} is too large. Attach a smaller image.`);
    const id = randomUUID();
    await mkdir(this.storage, { recursive: true });
    await writeFile(join(this.storage, id), bytes, { mode: 0o600 });
    return { kind, id, name, mimeType, bytes: bytes.length };
  }

  /** From a session's folder, or else from the storage. */
  async bytes(id: string, dir?: string): Promise<Buffer | undefined> {
    const read = (folder: string) => readFile(join(folder, basename(id))).catch(() => undefined);
    return (dir === undefined ? undefined : await read(keptIn(dir))) ?? read(this.storage);
  }

  /** Copies the bytes that these name into a session's folder, from the storage or from another session's. Never rejects. */
  async keep(attachments: Attachment[], dir: string, from?: string): Promise<void> {
    for (const id of storedIds(attachments).map((each) => basename(each))) {
      const source = join(from === undefined ? this.storage : keptIn(from), id);
      // They may be there already. If they are nowhere, `expand` says so.
      await mkdir(keptIn(dir), { recursive: true })
        .then(() => copyFile(source, join(keptIn(dir), id), constants.COPYFILE_EXCL))
        .catch(() => undefined);
    }
  }

  /** Removes the stored bytes that no draft has. Sessions have their own copies. */
  async prune(used: ReadonlySet<string>): Promise<void> {
    for (const id of await readdir(this.storage).catch(() => [])) {
      const file = join(this.storage, id);
      const stats = used.has(id) ? undefined : await stat(file).catch(() => undefined);
      if (stats && Date.now() - stats.mtimeMs > GRACE_MS) await rm(file, { force: true });
    }
  }

  /** Call after `keep`. @throws an error fit for the user, if one cannot be read */
  async expand(attachments: Attachment[], place: Place): Promise<Pick<Prompt, 'context' | 'images'>> {
    const context: string[] = [];
    const images: Image[] = [];
    let room = MAX_TEXT;
    for (const attachment of attachments) {
      const text = await this.describe(attachment, place, Math.max(0, room), images);
      room -= text.length;
      context.push(block(defused(text)));
    }
    return { context, ...(images.length > 0 && { images }) };
  }

  /** @param room files and the diff make do with this many characters @param images is added to */
  private async describe(
    attachment: Attachment,
    { dir, folders, origins = folders }: Place,
    room: number,
    images: Image[],
  ) {
    switch (attachment.kind) {
      case 'file':
      case 'folder':
        return describePath(attachment.path, pathForAgent(folders, attachment.path), room, images);
      case 'lines': {
        const { path, from, to, symbol, text } = attachment;
        const lines = `${from === to ? `line ${from}` : `lines ${from}-${to}`} of ${pathForAgent(folders, path)}`;
        return quoted(symbol ? `The user attached ${symbol}, ${lines}:` : `The user selected this in ${lines}:`, text);
      }
      case 'note':
        return quoted(`The user attached this (${attachment.label}):`, attachment.text);
      case 'problems':
        return quoted('The problems that the editor shows now:', this.sources.problems(origins));
      case 'diff':
        return this.describeDiff(folders, room);
      case 'image':
      case 'paste': {
        const { kind, id, name, mimeType } = attachment;
        const bytes = await this.bytes(id, dir);
        if (!bytes) throw new Error(`Hitch no longer has the attachment “${name}”. Remove it, or attach it again.`);
        if (kind === 'paste') return quoted(`The user attached this text (${name}):`, bytes.toString());
        images.push({ mimeType, data: bytes.toString('base64') });
        return `The user attached an image (${name}).`;
      }
    }
  }

  private async describeDiff(folders: readonly string[], room: number): Promise<string> {
    const parts: string[] = [];
    for (const folder of folders) {
      const diff = await uncommittedDiff(this.git, folder, { room: room / 2 / folders.length });
      if (diff) parts.push(quoted(`The uncommitted changes in ${folder}, with paths from there:`, diff));
      else parts.push(`${folder} ${diff === undefined ? 'is not in a git repository' : 'has no uncommitted changes'}.`);
    }
    return parts.join('\n\n');
  }
}

/** An earlier turn may have removed the file while the message was queued, which is no reason to hold it back. */
async function describePath(path: string, label: string, room: number, images: Image[]): Promise<string> {
  const attached = `The user attached ${label}`;
  try {
    const content = await readContent(path, Math.min(room, MAX_FILE_BYTES));
    switch (content.kind) {
      case 'text':
        return quoted(`${attached}:`, content.text);
      case 'image':
        images.push({ mimeType: content.mimeType, data: content.bytes.toString('base64') });
        return `${attached}, an image.`;
      case 'folder':
        return quoted(`${attached}, a folder that holds:`, await listingOf(path));
      case 'missing':
        return `${attached}, which no longer exists.`;
      case 'binary':
        return `${attached}, a binary file, which is not included here.`;
      default:
        return `${attached}, which is too large to include here. Read what you need of it.`;
    }
  } catch (error) {
    throw new Error(`${label} cannot be read (${messageOf(error)}). Remove it from the message.`, { cause: error });
  }
}

async function listingOf(folder: string): Promise<string> {
  const entries = (await readdir(folder, { withFileTypes: true })).filter(({ name }) => name !== '.git');
  const names = entries.map((entry) => (entry.isDirectory() ? `${entry.name}/` : entry.name)).sort();
  const more = names.length - MAX_ENTRIES;
  return [...names.slice(0, MAX_ENTRIES), ...(more > 0 ? [`… and ${more} more`] : [])].join('\n');
}
