/**
 * An element that leaves the DOM drops the focus, and the keys then do nothing. Call this before drawing, and what it
 * returns afterwards. The focus goes to the log and stays there: given back to a button, Space would press it.
 */
export function holdFocus(log: HTMLElement): (() => void) | undefined {
  if (!document.hasFocus() || !log.contains(document.activeElement)) return undefined;
  return () => {
    if (document.activeElement === document.body) log.focus({ preventScroll: true });
  };
}

/** A row can hold the focus only while it has it, so that after a click on text the arrows still scroll. */
export function focusRow(row: HTMLElement): void {
  row.tabIndex = -1;
  row.onblur = () => {
    // It stays the active element when it is the window that loses the focus.
    if (document.activeElement !== row) row.removeAttribute('tabindex');
  };
  row.focus({ preventScroll: true });
}
