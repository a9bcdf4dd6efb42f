// Between a document's text and a file's bytes.
import { EndOfLine, workspace, type TextDocument } from 'vscode';
import { withTyping } from '../changes/typed';

// The editor's own functions send the whole text to the window and back, which is too slow to follow typing.
const isUtf8 = ({ encoding }: TextDocument) => encoding === 'utf8' || encoding === 'utf8bom';

/** The text that `document` would show for these bytes, in its own line ending. */
export async function decode(bytes: Buffer, document: TextDocument): Promise<string> {
  const { encoding, eol } = document;
  const text = isUtf8(document) ? new TextDecoder().decode(bytes) : await workspace.decode(bytes, { encoding });
  return text.replace(/\r\n|\r|\n/g, eol === EndOfLine.CRLF ? '\r\n' : '\n');
}

async function encode(text: string, document: TextDocument): Promise<Buffer> {
  const { encoding } = document;
  if (isUtf8(document)) return Buffer.from(encoding === 'utf8bom' ? `\ufeff${text}` : text);
  return Buffer.from(await workspace.encode(text, { encoding }));
}

const resaves = new WeakMap<Buffer, { form: string; bytes: Buffer | undefined }>();

async function resave(original: Buffer, document: TextDocument): Promise<Buffer | undefined> {
  const form = `${document.encoding} ${document.eol}`;
  if (resaves.get(original)?.form !== form) {
    // Decoding fails for what has become a binary file.
    const text = await decode(original, document).catch(() => undefined);
    resaves.set(original, { form, bytes: text === undefined ? undefined : await encode(text, document) });
  }
  return resaves.get(original)?.bytes;
}

/** The document's text as bytes. Lines that it shares with `original` have that one's bytes exactly. */
export async function bytesOf(document: TextDocument, original: Buffer | undefined): Promise<Buffer> {
  const typed = await encode(document.getText(), document);
  const resaved = original && (await resave(original, document));
  return original && resaved ? withTyping(original, resaved, typed) : typed;
}
