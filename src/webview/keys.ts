// What the page's own shortcuts share.

export const MAC = navigator.userAgent.includes('Macintosh');
export const ALT = MAC ? 'Option' : 'Alt';

/** Keeps a key from the browser, and from VS Code, which is told of every key that reaches the page's window. */
export function claim(event: KeyboardEvent): void {
  event.preventDefault();
  event.stopPropagation();
}
