// Turns what is pasted, dropped or picked into attachments. What cannot be one is refused, and the draft stays.
import { effect, signal } from '@preact/signals';
import type { Attachment } from '../../core/attachments';
import { encodingOf, MAX_TEXT, notText, tooLong } from '../../core/composer';
import { messageOf } from '../../core/failure';
import { onHost } from '../host';
import { describeBytes } from '../text';
import { ask } from './ask';
import { attach, attached, focusComposer, refusal, visit } from './draft';
import { fitImage } from './images';

/** A longer paste would make the box slow, and bury the user's own words. */
const MAX_INLINE = 10_000;
const MAX_ATTACHMENTS = 50;
const MAX_IMAGES = 8;

/** Resolves to whether all that is on its way was attached. Absent if nothing is. */
export const arriving = signal<Promise<boolean>>();
export const dragging = signal(false);

type Source = () => Promise<Attachment> | Attachment;

async function takeEach(sources: Source[], at: number): Promise<boolean> {
  const reasons: string[] = [];
  for (const source of sources) {
    if (attached.value.length >= MAX_ATTACHMENTS) {
      reasons.unshift(`A message takes ${MAX_ATTACHMENTS} attachments. Attach their folder instead.`);
      break;
    }
    try {
      const attachment = await source();
      if (at !== visit.value) return false;
      attach([attachment]);
    } catch (error) {
      reasons.push(messageOf(error));
    }
  }
  const more = reasons.length > 1 ? ` ${reasons.length - 1} more could not be attached.` : '';
  if (reasons.length > 0 && at === visit.value) refusal.value = `Not attached: ${reasons[0]}${more}`;
  return reasons.length === 0;
}

/** One after another, so that the chips keep the order and the limits hold. */
function take(sources: Source[]): void {
  const [before, at] = [arriving.value, visit.value];
  if (!before) refusal.value = '';
  const done = Promise.resolve(before ?? true).then(async (fine) => (await takeEach(sources, at)) && fine);
  arriving.value = done;
  void done.then(() => arriving.value === done && (arriving.value = undefined));
}

function storeText(name: string, data: string): Promise<Attachment> {
  if (data.length > MAX_TEXT) throw new Error(tooLong(`${name} (${describeBytes(data.length)})`));
  const held = attached.value.reduce((sum, each) => sum + (each.kind === 'paste' ? each.bytes : 0), 0);
  if (held + data.length > MAX_TEXT) throw new Error(tooLong(`${name}, with the text that is attached already,`));
  return ask('store', { kind: 'paste', name, data });
}

async function storeFile(file: File): Promise<Attachment> {
  const { name, type, size } = file;
  if (type.startsWith('image/') && type !== 'image/svg+xml') {
    if (attached.value.filter(({ kind }) => kind === 'image').length >= MAX_IMAGES) {
      throw new Error(`A message takes ${MAX_IMAGES} images. Send ${name} with the next.`);
    }
    return ask('store', { kind: 'image', name, data: await fitImage(file) });
  }
  // No character takes more than four bytes.
  const start = file.slice(0, MAX_TEXT * 4).arrayBuffer();
  const bytes = await start.catch(() => {
    throw new Error(`${name} cannot be read. If it is a folder of the workspace, mention it with @.`);
  });
  const encoding = encodingOf(new Uint8Array(bytes).subarray(0, 8000));
  if (!encoding) throw new Error(notText(name));
  if (size > bytes.byteLength) throw new Error(tooLong(`${name} (${describeBytes(size)})`));
  return storeText(name, new TextDecoder(encoding).decode(bytes));
}

const takeFiles = (files: FileList) => take([...files].map((file) => () => storeFile(file)));

/** The host checks a file, and fills in a symbol's text. */
export function takeAttachments(attachments: Attachment[]): void {
  const unchecked = (each: Attachment) => each.kind === 'file' || (each.kind === 'lines' && !each.text);
  take(attachments.map((each) => () => (unchecked(each) ? ask('admit', each) : each)));
}

export function onPaste(event: ClipboardEvent): void {
  const { clipboardData: data } = event;
  if (!data) return;
  const pasted = data.getData('text/plain');
  // An office program adds a picture of the text that was copied, and a file manager adds the files' names.
  const onlyNames = [...data.files].every(({ name }) => pasted.includes(name));
  if (data.files.length > 0 && (!pasted.trim() || onlyNames)) takeFiles(data.files);
  else if (pasted.length > MAX_INLINE) take([() => storeText('Pasted text', pasted)]);
  else return;
  event.preventDefault();
}

/** The standard type holds only the first of the files that are dragged from the Explorer. */
const URI_TYPES = ['application/vnd.code.uri-list', 'text/uri-list'];

const carriesFiles = ({ dataTransfer }: DragEvent) =>
  dataTransfer?.types.some((type) => type === 'Files' || URI_TYPES.includes(type)) ?? false;

function onDrag(event: DragEvent): void {
  if (!carriesFiles(event)) return;
  event.preventDefault();
  // Else VS Code takes the drag away from the page, to open the file.
  event.stopPropagation();
  dragging.value = true;
}

function onDrop(event: DragEvent): void {
  const { dataTransfer: data } = event;
  dragging.value = false;
  if (!data) return;
  const list = URI_TYPES.map((type) => data.getData(type)).find(Boolean) ?? '';
  const uris = list.split(/\r?\n/).filter((line) => line && !/^(#|https?:)/.test(line));
  const dropped = data.getData('text/plain');
  if (data.files.length > 0) takeFiles(data.files);
  else if (uris.length > 0) take(uris.map((uri) => () => ask('admit', { kind: 'uri', uri })));
  else if (dropped.length > MAX_INLINE) take([() => storeText('Dropped text', dropped)]);
  else return;
  event.preventDefault();
  focusComposer();
}

document.addEventListener('dragenter', onDrag);
document.addEventListener('dragover', onDrag);
document.addEventListener('dragleave', ({ relatedTarget }) => relatedTarget ?? (dragging.value = false));
document.addEventListener('drop', onDrop);
onHost((message) => message.type === 'attach' && takeAttachments(message.attachments));
effect(() => {
  if (visit.value > 0) arriving.value = undefined;
});
