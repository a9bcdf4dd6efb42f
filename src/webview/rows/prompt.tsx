// The user's prompt, and the ways back to it.
import type { Message } from '../../core/attachments';
import type { Item } from '../../core/items';
import { IconButton, Link, singleClick } from '../controls';
import { Chips } from '../dock/chips';
import { post } from '../host';
import { DraftBox, useDraft, type DraftSlot } from './draft';

interface Folding {
  open: boolean;
  onToggle: () => void;
}

interface PromptProps extends Folding {
  item: Extract<Item, { kind: 'prompt' }>;
  slot: DraftSlot;
}

function Words({ message: { text, attachments = [] }, open, onToggle }: { message: Message } & Folding) {
  const start = text.slice(0, 1200).split('\n', 14).join('\n');
  const long = start.length < text.trimEnd().length;
  return (
    <>
      {text && <p>{long && !open ? `${start}…` : text}</p>}
      {long && <Link onClick={onToggle}>{open ? 'Show less' : 'Show all'}</Link>}
      {attachments.length > 0 && (
        <div class="attached">
          <Chips attachments={attachments} />
        </div>
      )}
    </>
  );
}

/** A message that joined a running turn. No turn begins with it, so there is no way back to it. */
export function Steer({ item, ...fold }: { item: Message } & Folding) {
  return (
    <div class="prompt steer">
      <span class="unseen">You: </span>
      <Words message={item} {...fold} />
      <p class="hint" data-no-find>
        Sent during the turn
      </p>
    </div>
  );
}

export function Prompt({ item, slot, ...fold }: PromptProps) {
  const { text, turn } = item;
  const draft = useDraft(slot);
  if (draft.text !== undefined) {
    // It stays open once sent: the user may yet cancel in the host, and a rewind replaces the whole conversation.
    const resend = (edited: string) => post({ type: 'rewind', turn, resend: edited });
    return <DraftBox draft={draft} name="Edit prompt" action="Send again" onSubmit={resend} />;
  }

  return (
    <div class="prompt">
      <span class="unseen">You: </span>
      <Words message={item} {...fold} />
      <div ref={draft.opener} class="prompt-actions" role="toolbar" aria-label="Prompt" onKeyDown={moveByArrow}>
        <Action icon="discard" name="Rewind to here" first act={() => post({ type: 'rewind', turn })} />
        <Action icon="edit" name="Edit and send again" class="opens-draft" act={() => draft.change(text)} />
        <Action icon="repo-forked" name="Fork from here" act={() => post({ type: 'fork', turn })} />
      </div>
    </div>
  );
}

/** As in the workbench's toolbars: one stop for Tab, and arrows within. */
function moveByArrow({ key, target }: KeyboardEvent): void {
  if (!(target instanceof HTMLElement) || (key !== 'ArrowLeft' && key !== 'ArrowRight')) return;
  const buttons = [...(target.parentElement?.querySelectorAll<HTMLElement>('button') ?? [])];
  buttons.at((buttons.indexOf(target) + (key === 'ArrowLeft' ? -1 : 1)) % buttons.length)?.focus();
}

interface ActionProps {
  icon: string;
  name: string;
  class?: string;
  first?: boolean;
  act: () => void;
}

function Action({ icon, name, class: more, first, act }: ActionProps) {
  return (
    <IconButton
      icon={icon}
      name={name}
      class={more}
      title={name}
      tabIndex={first ? 0 : -1}
      onClick={singleClick(act)}
    />
  );
}
