// Images are decoded and drawn on canvases, so the page's policy need not allow it to load any.
import { IMAGE_TYPES, MAX_IMAGE_BYTES } from '../../core/composer';
import { describeBytes } from '../text';
import { ask } from './ask';

/** Providers scale down or refuse what is larger. */
const MAX_SIDE = 2000;
const MAX_SOURCE_BYTES = 50 * 2 ** 20;
export const THUMBNAIL_SIDE = 64;
const MAX_THUMBNAILS = 200;

function base64Of(blob: Blob): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve((reader.result as string).replace(/^[^,]*,/, ''));
    reader.onerror = () => reject(reader.error ?? new Error('The image cannot be read.'));
    reader.readAsDataURL(blob);
  });
}

async function scaledDown(image: ImageBitmap): Promise<Blob> {
  const scale = Math.min(1, MAX_SIDE / Math.max(image.width, image.height));
  const side = (length: number) => Math.max(1, Math.round(length * scale));
  const canvas = new OffscreenCanvas(side(image.width), side(image.height));
  const context = canvas.getContext('2d');
  if (!context) throw new Error('The image cannot be scaled down. Attach a smaller one.');
  context.imageSmoothingQuality = 'high';
  context.drawImage(image, 0, 0, canvas.width, canvas.height);
  const exact = await canvas.convertToBlob({ type: 'image/png' });
  if (exact.size <= MAX_IMAGE_BYTES) return exact;
  // JPEG would turn what is transparent black.
  context.globalCompositeOperation = 'destination-over';
  context.fillStyle = 'white';
  context.fillRect(0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob({ type: 'image/jpeg', quality: 0.8 });
}

/** In base64, in a format and a size that models take. @throws an error fit for the user */
export async function fitImage(file: File): Promise<string> {
  if (file.size > MAX_SOURCE_BYTES) {
    throw new Error(`${file.name} is too large (${describeBytes(file.size)}). Attach an image of up to 50 MB.`);
  }
  const image = await createImageBitmap(file).catch(() => {
    throw new Error(`${file.name} cannot be read as an image. Attach a PNG, JPEG, GIF or WebP, or a smaller one.`);
  });
  try {
    const small = file.size <= MAX_IMAGE_BYTES && Math.max(image.width, image.height) <= MAX_SIDE;
    return await base64Of(small && IMAGE_TYPES.includes(file.type) ? file : await scaledDown(image));
  } finally {
    image.close();
  }
}

async function loadThumbnail(id: string): Promise<ImageBitmap> {
  const binary = atob(await ask('image', id));
  const bytes = new Uint8Array(binary.length);
  for (let at = 0; at < bytes.length; at++) bytes[at] = binary.charCodeAt(at);
  const image = await createImageBitmap(new Blob([bytes]));
  const { width, height } = image;
  const side = Math.min(width, height);
  const size = { resizeWidth: THUMBNAIL_SIDE, resizeHeight: THUMBNAIL_SIDE, resizeQuality: 'high' } as const;
  return createImageBitmap(image, (width - side) / 2, (height - side) / 2, side, side, size).finally(() =>
    image.close(),
  );
}

const thumbnails = new Map<string, Promise<ImageBitmap>>();

/** Remembered, since rows leave the page and come back. */
export function thumbnailOf(id: string): Promise<ImageBitmap> {
  const thumbnail = thumbnails.get(id) ?? loadThumbnail(id);
  if (thumbnails.size >= MAX_THUMBNAILS) thumbnails.clear();
  thumbnails.set(id, thumbnail);
  return thumbnail;
}
