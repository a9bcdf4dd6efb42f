// The messages that wait for the turn to end.
import './queue.css';
import { signal } from '@preact/signals';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { QueuedMessage } from '../../core/attachments';
import type { ChatState } from '../../core/messages';
import { plural } from '../../core/plural';
import { Button, IconButton, isEnter, isEscape, singleClick } from '../controls';
import { onHost, post } from '../host';
import { claim } from '../keys';
import { oneLine } from '../text';
import { Chips } from './chips';
import { focusComposer, setText, text } from './draft';

/** The text of each message that is being edited. It outlasts a look at another session. */
const edits = signal<Record<string, string | undefined>>({});
const setEdit = (id: string, edit: string | undefined) => (edits.value = { ...edits.value, [id]: edit });

let listed: QueuedMessage[] = [];
onHost((message) => {
  if (message.type === 'reset' || message.type === 'state') {
    const { queue } = message.state;
    // One may have left just before it was held, and the new words must not go with it.
    const gone = message.type === 'state' ? listed.filter(({ id }) => !queue.some((each) => each.id === id)) : [];
    for (const { id, text: sent } of gone) {
      const edit = edits.value[id];
      if (edit && edit !== sent) setText([text.value, edit].filter(Boolean).join('\n\n'));
    }
    listed = queue;
  }
  // The host lets go of what a page held whenever it resets that page.
  if (message.type !== 'reset') return;
  for (const { id } of listed) if (edits.value[id] !== undefined) post({ type: 'queue', id, action: 'hold' });
});

const WAITS: Partial<Record<ChatState['phase'], string>> = {
  idle: 'paused until you send one',
  // The user may have meant it as their answer.
  waiting: 'but the request above needs your answer first',
};

// Whatever moves the session elsewhere takes the focus first, and would leave the new words behind.
window.addEventListener('blur', () => {
  for (const { id, text: stored } of listed) {
    const edit = edits.value[id];
    if (edit?.trim() && edit !== stored) post({ type: 'queue', id, action: 'keep', text: edit });
  }
});

export function Queue({ queue, phase }: Pick<ChatState, 'queue' | 'phase'>) {
  const count = plural(queue.length, 'queued message');
  const held = queue[0] && edits.value[queue[0].id] !== undefined;
  const wait = held ? 'waiting for your edit' : (WAITS[phase] ?? 'next after this turn');
  const news = queue.length > 0 ? `${count}, ${wait}` : '';
  return (
    <>
      <span class="unseen" aria-live="polite">
        {news}
      </span>
      {news && (
        <div class="queue">
          <p class="queue-news" aria-hidden="true">
            {news}
          </p>
          <ul aria-label="Queue">
            {queue.map((message) => (
              <Entry key={message.id} message={message} idle={phase === 'idle'} />
            ))}
          </ul>
        </div>
      )}
    </>
  );
}

function Entry({ message: { id, text: words, attachments = [] }, idle }: { message: QueuedMessage; idle: boolean }) {
  const edit = edits.value[id];
  const input = useRef<HTMLTextAreaElement>(null);
  /** Only the user's own opening moves the focus. */
  const opened = useRef(false);
  useLayoutEffect(() => {
    if (opened.current) input.current?.focus();
    opened.current = false;
  });
  const leave = (action: 'release' | 'remove' | 'send') => {
    post({ type: 'queue', id, action });
    setEdit(id, undefined);
    focusComposer();
  };

  if (edit === undefined) {
    const open = () => {
      post({ type: 'queue', id, action: 'hold' });
      opened.current = true;
      setEdit(id, words);
    };
    const action = (icon: string, name: string, title: string, act: () => void) => (
      <IconButton icon={icon} name={name} aria-describedby={`queued-${id}`} title={title} onClick={singleClick(act)} />
    );
    return (
      <li>
        <div class="queue-line">
          <span id={`queued-${id}`} class="label" title={words.slice(0, 1000)}>
            {oneLine(words)}
          </span>
          {action('edit', 'Edit queued message', 'Edit', open)}
          {action('arrow-up', 'Send now', idle ? 'Send now' : 'Send now, to steer this turn', () => leave('send'))}
          {action('close', 'Remove queued message', 'Remove', () => leave('remove'))}
        </div>
        <Chips attachments={attachments} />
      </li>
    );
  }

  const save = () => {
    if (!edit.trim()) return;
    post({ type: 'queue', id, action: 'edit', text: edit });
    setEdit(id, undefined);
    focusComposer();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (isEnter(event) && !event.shiftKey && event.target === input.current) save();
    else if (isEscape(event)) leave('release');
    else return;
    claim(event);
  };
  return (
    <li class="queue-edit" onKeyDown={onKeyDown}>
      <textarea
        ref={input}
        aria-label="Queued text"
        value={edit}
        onInput={(event) => setEdit(id, event.currentTarget.value)}
      />
      <div class="actions">
        <Button primary disabled={!edit.trim()} onPress={save}>
          Save
        </Button>
        <Button onPress={() => leave('release')}>Cancel</Button>
      </div>
    </li>
  );
}
