// The small parts that rows, the dock and the board share.
import type { AriaAttributes, ComponentChildren } from 'preact';

export function Icon({ name }: { name: string }) {
  const spin = name === 'loading' ? ' codicon-modifier-spin' : '';
  return <span class={`codicon codicon-${name}${spin}`} aria-hidden="true" />;
}

/** For a button whose place another one takes: the second half of a double click must not press that one. */
export const singleClick = (act: () => void) => (event: MouseEvent) => {
  if (event.detail <= 1) act();
};

/** The key is an input method's own. Safari ends the composition first, and only the code tells. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

export const isEnter = (event: KeyboardEvent): boolean => event.key === 'Enter' && !isComposing(event);
export const isEscape = (event: KeyboardEvent): boolean => event.key === 'Escape' && !isComposing(event);

interface ButtonProps {
  primary?: boolean;
  class?: string;
  title?: string;
  disabled?: boolean;
  /** Called once for a double click. */
  onPress: () => void;
  children: ComponentChildren;
}

export function Button({ primary, class: more, onPress, ...rest }: ButtonProps) {
  const names = ['button', primary && 'primary', more].filter(Boolean).join(' ');
  return <button type="button" class={names} onClick={singleClick(onPress)} {...rest} />;
}

interface IconButtonProps extends AriaAttributes {
  icon: string;
  /** For screen readers. */
  name: string;
  class?: string;
  title?: string;
  disabled?: boolean;
  tabIndex?: number;
  onClick: (event: MouseEvent) => void;
}

export function IconButton({ icon, name, class: more, ...rest }: IconButtonProps) {
  return (
    <button type="button" class={more ? `icon-button ${more}` : 'icon-button'} aria-label={name} {...rest}>
      <Icon name={icon} />
    </button>
  );
}

interface LinkProps {
  onClick: (event: MouseEvent) => void;
  title?: string;
  class?: string;
  children: ComponentChildren;
}

/** Looks and reads like a link, but opens something in the editor and has no address. */
export function Link({ onClick, title, class: more, children }: LinkProps) {
  return (
    <button type="button" role="link" class={more ? `link ${more}` : 'link'} title={title} onClick={onClick}>
      {children}
    </button>
  );
}

export function LineCounts({ added, removed }: { added: number; removed: number }) {
  return (
    <span class="counts">
      {added > 0 && <span class="added">+{added}</span>} {removed > 0 && <span class="removed">−{removed}</span>}
    </span>
  );
}

interface FoldProps {
  class: string;
  open: boolean;
  onToggle: () => void;
  summary: ComponentChildren;
  children?: ComponentChildren;
}

/** One quiet line that opens. Its state is the caller's, so that it outlasts the row's time in the DOM. */
export function Fold({ class: name, open, onToggle, summary, children }: FoldProps) {
  const toggle = (event: MouseEvent) => {
    event.preventDefault();
    onToggle();
  };
  return (
    <details class={`fold ${name}`} open={open}>
      <summary class="line" onClick={toggle}>
        {summary}
        <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      </summary>
      {open && children && <div class="fold-body">{children}</div>}
    </details>
  );
}
