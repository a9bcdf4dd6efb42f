// The message box, with its chips, its menu and its buttons.
import { useEffect, useState } from 'preact/hooks';
import type { ChatState } from '../../core/messages';
import { Icon, IconButton, isComposing, isEnter, singleClick } from '../controls';
import { post } from '../host';
import { chat, running, viewport } from '../store';
import { Chips } from './chips';
import {
  attached,
  chips,
  composerInput,
  focusComposer,
  refusal,
  removeChip,
  setText,
  takeMessage,
  text,
} from './draft';
import { arriving, dragging, onPaste } from './intake';
import { useMenu } from './menu';
import { Pickers } from './pickers';
import { recall } from './recall';

const HINTS: Partial<Record<ChatState['phase'], string>> = {
  idle: 'Describe a task. @ to attach, / for commands',
  sleeping: 'Send a message to wake the agent',
};

const BLOCKED = 'Not sent: fix the problem above first.';
const WORDLESS = 'Not sent: say what to do with the attachments.';

async function send(): Promise<void> {
  // An image that was pasted a moment ago belongs to this message. If it is refused, the user should see that first.
  while (arriving.value) if (!(await arriving.value)) return;
  if (!text.value.trim()) {
    if (attached.value.length > 0) refusal.value = WORDLESS;
  } else if (chat.value?.problem) {
    refusal.value = BLOCKED;
  } else {
    // The host gives it back if it turns out that it cannot be sent.
    post({ type: 'send', ...takeMessage() });
    if (!running.value) viewport.value.toEnd();
  }
}

export function Composer({ state }: { state: ChatState | undefined }) {
  const [caret, setCaret] = useState<number>();
  const menu = useMenu(caret, `${state?.session} ${state?.profile}`);
  const blocked = state?.problem !== undefined;
  useEffect(() => {
    if (!blocked && refusal.value === BLOCKED) refusal.value = '';
  }, [blocked]);

  const followCaret = () => {
    const input = composerInput.current;
    const single = input && input === document.activeElement && input.selectionStart === input.selectionEnd;
    setCaret(single ? input.selectionStart : undefined);
  };
  useEffect(() => {
    document.addEventListener('selectionchange', followCaret);
    return () => document.removeEventListener('selectionchange', followCaret);
  }, []);

  const onKeyDown = (event: KeyboardEvent & { currentTarget: HTMLTextAreaElement }) => {
    // While an input method composes, Enter, Escape and the arrows are its own.
    if (isComposing(event) || event.shiftKey) return;
    if (event.key === 'Escape') refusal.value = '';
    const plain = !event.ctrlKey && !event.metaKey && !event.altKey;
    if (plain && (menu.onKey(event) || recall(event.key, event.currentTarget))) {
      // VS Code would act on the key too.
      event.stopPropagation();
    } else if (!isEnter(event)) {
      return;
    } else if (!event.repeat) {
      void send();
    }
    event.preventDefault();
  };
  const remove = (index: number) => {
    removeChip(index);
    focusComposer();
  };

  return (
    <div class={dragging.value ? 'composer dragging' : 'composer'}>
      {menu.view}
      <Chips attachments={chips.value} onRemove={remove} />
      <textarea
        ref={composerInput}
        aria-label="Message"
        aria-autocomplete="list"
        aria-haspopup="listbox"
        {...menu.aria}
        placeholder={HINTS[state?.phase ?? 'idle'] ?? 'Queue a message'}
        rows={2}
        value={text.value}
        onInput={(event) => {
          refusal.value = '';
          setText(event.currentTarget.value);
          followCaret();
        }}
        onKeyDown={onKeyDown}
        onPaste={onPaste}
        onFocus={followCaret}
        onBlur={() => setCaret(undefined)}
      />
      <div class="refusal" role="alert">
        {refusal.value}
      </div>
      <div class="toolbar">
        {state && <Pickers state={state} />}
        {arriving.value && (
          <span class="attaching" role="img" aria-label="Attaching" title="Attaching…">
            <Icon name="loading" />
          </span>
        )}
        <Buttons />
      </div>
    </div>
  );
}

/** Stop keeps its place at the end, whatever is typed. */
function Buttons() {
  const blank = !text.value.trim();
  const button = (icon: string, name: string, title: string, act: () => unknown, disabled = false) => (
    <IconButton
      icon={icon}
      name={name}
      title={title}
      disabled={disabled}
      onClick={singleClick(() => {
        act();
        focusComposer();
      })}
    />
  );
  if (!running.value) return button('send', 'Send', 'Send (Enter)', send, blank);
  return (
    <>
      {!blank && button('send', 'Queue', 'Queue for after this turn (Enter)', send)}
      {button('stop-circle', 'Stop', 'Stop', () => post({ type: 'stop' }))}
    </>
  );
}
