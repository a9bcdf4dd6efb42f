// The find box, after the editor's own.
import './find.css';
import { useLayoutEffect, useRef } from 'preact/hooks';
import type { HostMessage } from '../../core/messages';
import { IconButton, isEnter } from '../controls';
import { claim, MAC } from '../keys';
import { selectionIn } from '../log/selection';
import { folders, viewport } from '../store';
import { Finder } from './finder';

const finder = new Finder(viewport, folders);
let searched: string | undefined;

/** Call it once the store has taken the message in. */
export function tellFind(message: HostMessage): void {
  if (message.type === 'find') finder.open(message.query, message.row);
  if (message.type === 'reset') {
    if (message.state.session === searched) finder.restart();
    else finder.hide();
    searched = message.state.session;
  }
  if ('patches' in message) for (const patch of message.patches) finder.changed(patch);
  if (message.type === 'reset' || message.type === 'rows') finder.expectRows(message.more === true);
}

/** By the key's code too, which is that of the Latin letter in other alphabets' layouts and under Option. */
const isLetter = (event: KeyboardEvent, letter: string) =>
  event.key.toUpperCase() === letter || event.keyCode === letter.charCodeAt(0);

function open(): void {
  const log = viewport.value.element;
  const selected = (log && selectionIn(log)?.toString().trim()) ?? '';
  finder.open();
  if (selected && !selected.includes('\n')) finder.type(selected);
}

/** The keys that work wherever in the page the focus is. */
function onPageKey(event: KeyboardEvent): void {
  const { key, altKey, shiftKey, ctrlKey, metaKey, target } = event;
  if (altKey || event.isComposing) return;
  const command = MAC ? metaKey && !ctrlKey : ctrlKey && !metaKey;
  if (command && !shiftKey && isLetter(event, 'F')) {
    open();
  } else if ((key === 'F3' && !ctrlKey && !metaKey) || (MAC && command && finder.shown.value && isLetter(event, 'G'))) {
    if (!finder.shown.value) finder.open();
    finder.step(shiftKey ? -1 : 1);
  } else if (
    key === 'Escape' &&
    finder.shown.value &&
    target instanceof Element &&
    target.matches('.find *, .log, .row')
  ) {
    finder.close();
  } else {
    return;
  }
  claim(event);
}

export function Find() {
  useLayoutEffect(() => {
    document.addEventListener('keydown', onPageKey, true);
    return () => document.removeEventListener('keydown', onPageKey, true);
  }, []);
  return finder.shown.value ? <Box /> : null;
}

function Box() {
  const input = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => {
    input.current?.focus();
    input.current?.select();
  }, [finder.summons.value]);

  const onKeyDown = (event: KeyboardEvent) => {
    if (isEnter(event) && event.target === input.current) finder.step(event.shiftKey ? -1 : 1);
    else if (event.altKey && event.metaKey === MAC && !event.ctrlKey && isLetter(event, 'C')) finder.toggleCase();
    else return;
    claim(event);
  };
  const none = finder.total.value === 0;
  return (
    <div class="find" role="search" aria-label="Find in the chat" onKeyDown={onKeyDown}>
      <div class="find-field">
        <input
          ref={input}
          type="text"
          aria-label="Find"
          placeholder="Find"
          spellcheck={false}
          value={finder.text.value}
          onInput={(event) => finder.type(event.currentTarget.value)}
        />
        <IconButton
          icon="case-sensitive"
          name="Match Case"
          aria-pressed={finder.matchCase.value}
          title={`Match Case (${MAC ? '⌥⌘C' : 'Alt+C'})`}
          onClick={() => finder.toggleCase()}
        />
      </div>
      <Count />
      <Action icon="arrow-up" name="Previous Match" keys="Shift+Enter" idle={none} act={() => finder.step(-1)} />
      <Action icon="arrow-down" name="Next Match" keys="Enter" idle={none} act={() => finder.step(1)} />
      <Action icon="close" name="Close Find" keys="Escape" act={() => finder.close()} />
      <span class="unseen" aria-live="polite" aria-atomic="true">
        {finder.announcement}
      </span>
    </div>
  );
}

function Count() {
  const [total, searching] = [finder.total.value, finder.searching.value];
  if (total > 0)
    return <span class="find-count">{`${finder.position.value || '?'} of ${total}${searching ? '+' : ''}`}</span>;
  if (searching) return <span class="find-count">Searching…</span>;
  return <span class={finder.text.value ? 'find-count none' : 'find-count'}>No results</span>;
}

interface ActionProps {
  icon: string;
  name: string;
  keys: string;
  /** Not `disabled`, which would drop the focus. */
  idle?: boolean;
  act: () => void;
}

function Action({ icon, name, keys, idle, act }: ActionProps) {
  return <IconButton icon={icon} name={name} aria-disabled={idle} title={`${name} (${keys})`} onClick={act} />;
}
