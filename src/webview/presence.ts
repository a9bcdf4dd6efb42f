// Tells the host when the user turns to this chat. The focus alone does not show that: VS Code hands it to the
// active editor, which may be a chat tab, whenever a quick pick closes.
import { post } from './host';

let returned = false;

function used(): void {
  if (returned) post({ type: 'focused' });
  returned = false;
}

function isTyping({ key, ctrlKey, metaKey, altKey }: KeyboardEvent): boolean {
  return !ctrlKey && !metaKey && !altKey && !/^(F\d+|Escape|Shift)$/.test(key);
}

window.addEventListener('focus', () => (returned = true));
window.addEventListener('click', used, true);
window.addEventListener('input', used, true);
window.addEventListener('keydown', (event) => isTyping(event) && used(), true);
