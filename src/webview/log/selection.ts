/** The user's selection, if it is not empty and starts inside `container`. */
export function selectionIn(container: Element): Selection | undefined {
  const selection = getSelection();
  return selection && !selection.isCollapsed && container.contains(selection.anchorNode) ? selection : undefined;
}

/**
 * A text node that grows is given its whole text anew, which collapses a selection in it. Call this before drawing,
 * and what it returns afterwards.
 */
export function holdSelection(container: Element): (() => void) | undefined {
  const selection = selectionIn(container);
  if (!selection) return undefined;
  const { anchorNode, anchorOffset, focusNode, focusOffset } = selection;
  const fits = (node: Node | null, offset: number): node is Node =>
    !!node?.isConnected && offset <= (node instanceof Text ? node.length : node.childNodes.length);

  return () => {
    if (selection.anchorOffset === anchorOffset && selection.focusOffset === focusOffset) return;
    if (fits(anchorNode, anchorOffset) && fits(focusNode, focusOffset)) {
      selection.setBaseAndExtent(anchorNode, anchorOffset, focusNode, focusOffset);
    }
  };
}
