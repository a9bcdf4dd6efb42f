// The list above the message box. The focus stays in the box, which points at the active row.
import './menu.css';
import fuzzysort from 'fuzzysort';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { plural } from '../../core/plural';
import { Icon, isEnter } from '../controls';
import { oneLine } from '../text';
import { composerInput, recalled, setText, text } from './draft';
import { takeAttachments } from './intake';
import { triggerAt, useCommands, useMentions, type Suggestion, type Trigger } from './suggestions';

const LIST = 'suggestions';
const idOf = (index: number) => `suggestion-${index}`;

function insert({ start, query }: Trigger, { words, attachment }: Suggestion): void {
  const input = composerInput.current;
  if (!input) return;
  const end = start + 1 + query.length;
  input.setSelectionRange(start, input.value[end] === ' ' ? end + 1 : end);
  // The only way to edit that the box's own Undo can take back.
  if (!document.execCommand('insertText', false, `${words} `)) {
    input.setRangeText(`${words} `, input.selectionStart, input.selectionEnd, 'end');
    setText(input.value);
  }
  if (attachment) takeAttachments([attachment]);
}

/** @param caret absent while the box has no focus, or text in it is selected */
export function useMenu(caret: number | undefined, owner: string) {
  const found = caret === undefined || text.value === recalled.value?.prompt ? undefined : triggerAt(text.value, caret);
  /** Where the sign is whose menu was closed with Escape. */
  const [closedAt, setClosedAt] = useState<number>();
  const trigger = found?.start === closedAt ? undefined : found;
  const mentions = useMentions(trigger?.sign === '@' ? trigger.query : undefined);
  const commands = useCommands(trigger?.sign === '/' ? trigger.query : undefined, owner);
  const { options, stale, busy, error } = trigger?.sign === '/' ? commands : mentions;

  const [chosen, setChosen] = useState<string>();
  /** Enter came faster than the list for what was typed, and takes its first row. */
  const [early, setEarly] = useState(false);
  const active = Math.max(
    0,
    options.findIndex(({ key }) => key === chosen),
  );
  const option = trigger && options[active];
  useLayoutEffect(() => {
    setChosen(undefined);
    setEarly(false);
  }, [found?.start, found?.query]);
  const isAwayFromSigns = !found && caret !== undefined;
  useLayoutEffect(() => {
    if (isAwayFromSigns) setClosedAt(undefined);
  }, [isAwayFromSigns]);
  useLayoutEffect(() => {
    if (!early || stale || (busy && !option)) return;
    setEarly(false);
    if (trigger && option) insert(trigger, option);
  });

  /** @returns whether the key was used */
  function onKey(event: KeyboardEvent): boolean {
    if (!trigger) return false;
    const { key } = event;
    if (key === 'Escape') {
      setClosedAt(trigger.start);
    } else if (option && (key === 'ArrowDown' || key === 'ArrowUp')) {
      setChosen(options.at((active + (key === 'ArrowUp' ? -1 : 1)) % options.length)?.key);
    } else if (!isEnter(event) && key !== 'Tab') {
      return false;
    } else if (trigger.sign === '@' && (stale || (busy && !option))) {
      setEarly(true);
    } else if (!option || (key === 'Enter' && option.words === text.value)) {
      // Nothing is left to complete.
      return false;
    } else {
      insert(trigger, option);
    }
    return true;
  }

  const news = error ?? busy ?? (options.length === 0 && !stale ? 'No matches' : undefined);
  return {
    onKey,
    /** For the message box. */
    aria: { 'aria-controls': option && LIST, 'aria-activedescendant': option && idOf(active) },
    view: (
      <>
        <span class="unseen" aria-live="polite">
          {trigger && (news ?? plural(options.length, 'suggestion'))}
        </span>
        {trigger && (
          // A click must not take the focus from the box.
          <div class="menu" onMouseDown={(event) => event.preventDefault()}>
            {option && <List trigger={trigger} options={options} active={active} />}
            {news && (
              <p class="menu-news" aria-hidden="true">
                {news !== 'No matches' && <Icon name={error ? 'error' : 'loading'} />}
                <span>{news}</span>
              </p>
            )}
          </div>
        )}
      </>
    ),
  };
}

const marked = (name: string, query: string) =>
  fuzzysort.single(query, name)?.highlight((letters) => <b>{letters}</b>) ?? name;

function List({ trigger, options, active }: { trigger: Trigger; options: Suggestion[]; active: number }) {
  const list = useRef<HTMLUListElement>(null);
  useLayoutEffect(() => {
    list.current?.children[active]?.scrollIntoView({ block: 'nearest' });
  }, [active, trigger.query]);
  return (
    <ul ref={list} id={LIST} role="listbox" aria-label={trigger.sign === '@' ? 'Mentions' : 'Commands'} tabIndex={0}>
      {options.map((option, index) => (
        <li
          id={idOf(index)}
          role="option"
          aria-selected={index === active}
          title={oneLine(`${option.name} ${option.detail}`)}
          onClick={() => insert(trigger, option)}
        >
          {option.icon && <Icon name={option.icon} />}
          <span class="label">{marked(option.name, trigger.query)}</span>{' '}
          <span class="label menu-detail">{oneLine(option.detail)}</span>
        </li>
      ))}
    </ul>
  );
}
