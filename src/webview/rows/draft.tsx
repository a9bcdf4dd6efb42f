// A text box that opens inside a row. Its text is kept by the transcript, because rows leave the DOM.
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, isEnter, isEscape } from '../controls';

export interface DraftSlot {
  drafts: Map<number, string>;
  index: number;
}

export function useDraft({ drafts, index }: DraftSlot) {
  const [text, setText] = useState(drafts.get(index));
  const input = useRef<HTMLTextAreaElement>(null);
  /** Holds the control that opens the box, which gets the focus back when the box is closed. */
  const opener = useRef<HTMLDivElement>(null);
  // Only the user's own opening or closing moves the focus, never a row that scrolls back in.
  const toggled = useRef(false);
  useLayoutEffect(() => {
    if (!toggled.current) return;
    toggled.current = false;
    (input.current ?? opener.current?.querySelector<HTMLElement>('.opens-draft'))?.focus();
  });

  const change = (next: string | undefined) => {
    toggled.current = (next === undefined) !== (text === undefined);
    if (next === undefined) drafts.delete(index);
    else drafts.set(index, next);
    setText(next);
  };
  /** `text` is absent while the box is closed. */
  return { text, change, input, opener };
}

interface DraftBoxProps {
  draft: ReturnType<typeof useDraft>;
  name: string;
  placeholder?: string;
  /** The label of the button that submits. */
  action: string;
  onSubmit: (text: string) => void;
}

export function DraftBox({ draft: { text = '', change, input }, name, placeholder, action, onSubmit }: DraftBoxProps) {
  const submit = () => {
    if (text.trim()) onSubmit(text);
  };
  const submitOnEnter = (event: KeyboardEvent) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    if (!event.repeat) submit();
  };
  const closeOnEscape = (event: KeyboardEvent) => {
    if (!isEscape(event)) return;
    // VS Code would act on the key too.
    event.stopPropagation();
    change(undefined);
  };
  return (
    <div class="draft" onKeyDown={closeOnEscape}>
      <textarea
        ref={input}
        aria-label={name}
        placeholder={placeholder}
        value={text}
        onInput={(event) => change(event.currentTarget.value)}
        onKeyDown={submitOnEnter}
      />
      <div class="actions">
        <Button primary disabled={!text.trim()} onPress={submit}>
          {action}
        </Button>
        <Button onPress={() => change(undefined)}>Cancel</Button>
      </div>
    </div>
  );
}
