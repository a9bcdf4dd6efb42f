// Quick picks and input boxes that can be a step of several, with a list that may arrive late.
import { QuickInputButtons, window, type InputBox, type QuickPick, type QuickPickItem } from 'vscode';
import { messageOf } from '../core/failure';
import { plain } from './words';

export type Choice<T> = QuickPickItem & { value: T };

/** A step has a title, and stays open while the user fetches something from another window. */
export interface Step {
  title?: string;
  /** Shows a Back button, which closes the step without an answer. */
  onBack?: () => void;
}

interface PickOptions<T> extends Step {
  placeholder: string;
  items?: Choice<T>[];
  /** More items, which may take seconds. A failure is shown, and leaves the rest to choose from. */
  load?: (closed: AbortSignal) => Promise<Choice<T>[]>;
  /** Offers whatever is typed as a choice too. */
  typed?: (text: string) => T;
  /** The value to begin at. */
  active?: T;
}

interface InputOptions extends Step {
  prompt: string;
  value?: string;
  placeholder?: string;
  password?: boolean;
  /** What is wrong with the text, if anything. */
  check?: (text: string) => string | undefined;
  onChange?: (text: string) => void;
}

export const mark = (current: boolean, text = ''): string => [text, current && '(current)'].filter(Boolean).join(' ');

/** Shows the box until `answer` is called or the user leaves it. */
function show<T, I extends QuickPickItem>(box: QuickPick<I> | InputBox, { title, onBack }: Step) {
  const { promise, resolve } = Promise.withResolvers<T | undefined>();
  Object.assign(box, { title, ignoreFocusOut: title !== undefined, buttons: onBack ? [QuickInputButtons.Back] : [] });
  box.onDidTriggerButton(() => {
    onBack?.();
    resolve(undefined);
  });
  box.onDidHide(() => resolve(undefined));
  box.show();
  return { answer: resolve, answered: promise.finally(() => box.dispose()) };
}

export async function pick<T>(options: PickOptions<T>): Promise<Choice<T> | undefined> {
  const { placeholder, load, typed, active } = options;
  const picker = window.createQuickPick<Choice<T>>();
  let offered = options.items ?? [];
  const list = () => {
    const text = picker.value.trim();
    const isNew = typed && text && !offered.some(({ label, value }) => label === text || value === text);
    picker.items = [...offered, ...(isNew ? [{ label: `Use "${text}"`, value: typed(text), alwaysShow: true }] : [])];
    const start = !text && active !== undefined && offered.find(({ value }) => value === active);
    if (start) picker.activeItems = [start];
  };
  Object.assign(picker, { placeholder, busy: load !== undefined, matchOnDescription: true });
  list();
  const { answer, answered } = show<Choice<T>, Choice<T>>(picker, options);
  if (typed) picker.onDidChangeValue(list);
  picker.onDidAccept(() => picker.selectedItems[0] && answer(picker.selectedItems[0]));

  const closed = new AbortController();
  const report = (error: unknown) => {
    if (!closed.signal.aborted) void window.showErrorMessage(plain(messageOf(error)));
    return [];
  };
  void load?.(closed.signal)
    .catch(report)
    .then((more) => {
      if (closed.signal.aborted) return;
      offered = [...offered, ...more];
      picker.busy = false;
      list();
    });
  return answered.finally(() => closed.abort());
}

/** Resolves to the text without the space around it. */
export function input(options: InputOptions): Promise<string | undefined> {
  const { prompt, value = '', placeholder, password = false, check, onChange } = options;
  const box = Object.assign(window.createInputBox(), { prompt, value, placeholder, password });
  const { answer, answered } = show<string, QuickPickItem>(box, options);
  box.onDidChangeValue((text) => {
    box.validationMessage = undefined;
    onChange?.(text.trim());
  });
  box.onDidAccept(() => {
    box.validationMessage = check?.(box.value.trim());
    if (!box.validationMessage) answer(box.value.trim());
  });
  return answered;
}
