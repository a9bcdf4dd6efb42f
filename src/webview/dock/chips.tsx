import type { Attachment } from '../../core/attachments';

/** Without `onRemove`, those of a message that was sent. */
export function Chips(_props: { attachments: Attachment[]; onRemove?: (index: number) => void }) {
  return null;
}
