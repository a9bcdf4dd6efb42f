// A message's attachments, each as a small label.
import './chips.css';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { Attachment } from '../../core/attachments';
import { shownPath } from '../../core/paths';
import { Icon, IconButton, singleClick } from '../controls';
import { folders } from '../store';
import { describeBytes, oneLine } from '../text';
import { THUMBNAIL_SIDE, thumbnailOf } from './images';

const nameOf = (path: string) => path.slice(path.search(/[^\\/]*$/));

export function looksOf(attachment: Attachment): { icon: string; name: string; detail: string } {
  switch (attachment.kind) {
    case 'file':
    case 'folder': {
      const { kind, path } = attachment;
      return { icon: kind, name: nameOf(path), detail: shownPath(folders.value, path) };
    }
    case 'lines': {
      const { path, from, to, symbol } = attachment;
      const lines = from === to ? `:${from}` : `:${from}-${to}`;
      const detail = shownPath(folders.value, path) + lines;
      return { icon: symbol ? 'symbol-method' : 'selection', name: symbol ?? nameOf(path) + lines, detail };
    }
    case 'problems':
      return { icon: 'warning', name: 'Problems', detail: 'The editor’s errors and warnings' };
    case 'diff':
      return { icon: 'git-compare', name: 'Git diff', detail: 'All uncommitted changes' };
    case 'note':
      return { icon: 'note', name: oneLine(attachment.label), detail: oneLine(attachment.text) };
    case 'image':
    case 'paste': {
      const { kind, name, bytes } = attachment;
      return { icon: kind === 'image' ? 'file-media' : 'clippy', name, detail: `${name}, ${describeBytes(bytes)}` };
    }
  }
}

/** Without `onRemove`, those of a message that was sent. */
export function Chips({ attachments, onRemove }: { attachments: Attachment[]; onRemove?: (index: number) => void }) {
  if (attachments.length === 0) return null;
  return (
    // A list that scrolls needs a stop for the keyboard, and the buttons give it one.
    <ul class={onRemove ? 'chips removable' : 'chips'} aria-label="Attachments">
      {attachments.map((attachment, index) => {
        const { icon, name, detail } = looksOf(attachment);
        return (
          <li class="chip" title={detail}>
            {attachment.kind === 'image' ? <Thumbnail key={attachment.id} id={attachment.id} /> : <Icon name={icon} />}
            <span class="label">{name}</span>
            {attachment.kind === 'paste' && <span class="chip-size">{describeBytes(attachment.bytes)}</span>}
            {onRemove && (
              <IconButton
                icon="close"
                name={`Remove ${name}`}
                title="Remove"
                onClick={singleClick(() => onRemove(index))}
              />
            )}
          </li>
        );
      })}
    </ul>
  );
}

function Thumbnail({ id }: { id: string }) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const [lost, setLost] = useState(false);
  useEffect(() => {
    thumbnailOf(id).then(
      (image) => canvas.current?.getContext('2d')?.drawImage(image, 0, 0),
      () => setLost(true),
    );
  }, [id]);
  if (lost) return <Icon name="file-media" />;
  return <canvas ref={canvas} width={THUMBNAIL_SIDE} height={THUMBNAIL_SIDE} role="img" aria-label="Image" />;
}
