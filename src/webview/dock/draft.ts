// What the user is writing. The host is told of every change, and keeps it for the session.
import { batch, computed, signal } from '@preact/signals';
import { createRef } from 'preact';
import { commandIn, type Attachment, type Message } from '../../core/attachments';
import type { PageMessage } from '../../core/messages';
import { inheritedDraft, onHost, post } from '../host';

export const text = signal(inheritedDraft);
export const attached = signal<Attachment[]>([]);
/** While the box shows an earlier prompt: that prompt, and the text that made way for it. */
export const recalled = signal<{ prompt: string; aside: string }>();
/** Why something was not sent or not attached. */
export const refusal = signal('');
/** Counts the sessions that this page has shown, so that a late answer can tell that it is for another. */
export const visit = signal(0);

/** The harness's commands, as its menu last listed them. */
export const commandNames = signal<string[]>([]);

const selection = signal<Attachment>();
/** A selection that was removed or sent stays away until the user selects something else. */
const dismissed = signal('');

let shown: { session?: string } | undefined;
let awaitsDraft = true;
/** The last message that came back undelivered. */
let restored: Message | undefined;

function keyOf(attachment: Attachment): string {
  if ('id' in attachment) return attachment.id;
  if (attachment.kind === 'lines') return JSON.stringify([attachment.path, attachment.from, attachment.text]);
  return 'path' in attachment ? attachment.path : JSON.stringify(attachment);
}

const distinct = (all: Attachment[]) => [...new Map(all.map((each) => [keyOf(each), each])).values()];
const joined = (...parts: string[]) => parts.filter(Boolean).join('\n\n');

/** All that the user has typed. An earlier prompt counts only once they have changed it. */
function ownText(): string {
  const { prompt, aside = '' } = recalled.value ?? {};
  return joined(aside, text.value === prompt ? '' : text.value);
}

/** What is attached, and then the editor's selection. */
export const chips = computed(() => {
  const current = selection.value;
  return current && keyOf(current) !== dismissed.value ? distinct([...attached.value, current]) : attached.value;
});

export const composerInput = createRef<HTMLTextAreaElement>();
export const focusComposer = (): void => composerInput.current?.focus();

/** For a button that is about to go, and would take the focus with it. */
export function act(message: PageMessage): void {
  post(message);
  focusComposer();
}

function save(): void {
  if (!shown) return;
  post({ type: 'draft', session: shown.session, text: ownText(), attachments: attached.value });
}

export function setText(next: string): void {
  text.value = next;
  save();
}

export function attach(more: Attachment[]): void {
  attached.value = distinct([...attached.value, ...more]);
  save();
}

export function removeChip(index: number): void {
  const chip = chips.value[index];
  if (!chip) return;
  if (selection.value && keyOf(selection.value) === keyOf(chip)) dismissed.value = keyOf(chip);
  attached.value = attached.value.filter((each) => keyOf(each) !== keyOf(chip));
  save();
}

/** Empties the composer. Text that made way for an earlier prompt comes back. */
export function takeMessage(): Message {
  // A command is sent alone, and the user did not ask for the selection.
  const name = commandIn(text.value)?.name;
  const isCommand = name !== undefined;
  const staying = isCommand && commandNames.value.includes(name) ? attached.value : [];
  const attachments = staying.length > 0 ? [] : isCommand ? attached.value : chips.value;
  const message = { text: text.value, ...(attachments.length > 0 && { attachments }) };
  batch(() => {
    if (selection.value && !isCommand) dismissed.value = keyOf(selection.value);
    [text.value, attached.value] = [recalled.value?.aside ?? '', staying];
    refusal.value = staying.length > 0 ? 'A command is sent alone, so the attachments stay for your next message.' : '';
    recalled.value = restored = undefined;
  });
  // Behind the message itself.
  queueMicrotask(save);
  return message;
}

/** For Retry, which sends the message that came back. A copy that the user has changed stays. */
export function dropRestored(): void {
  const keys = (all: Attachment[] = []) => all.map(keyOf).join();
  if (recalled.value || text.value !== restored?.text || keys(attached.value) !== keys(restored.attachments)) return;
  attached.value = [];
  setText('');
}

/** Explain and the like send the selection past the composer. */
function spend(sent: Attachment[] = []): void {
  const key = selection.value && keyOf(selection.value);
  if (key && sent.some((each) => keyOf(each) === key)) dismissed.value = key;
}

function putAhead(message: Message): void {
  text.value = joined(message.text, ownText());
  recalled.value = undefined;
  attached.value = distinct([...(message.attachments ?? []), ...attached.value]);
}

function show(session: string | undefined): void {
  if (shown && shown.session === session) return;
  // What was typed before the host first answered belongs to the first session.
  if (shown) {
    [text.value, attached.value, recalled.value, refusal.value] = ['', [], undefined, ''];
    visit.value++;
  }
  [shown, awaitsDraft] = [{ session }, true];
}

onHost((message) =>
  batch(() => {
    switch (message.type) {
      case 'reset':
        return show(message.state.session);
      case 'draft': {
        // After a rewind the page has the later one.
        if (!awaitsDraft) return;
        awaitsDraft = false;
        const typed = text.value !== '' || attached.value.length > 0;
        putAhead(message);
        if (typed) save();
        return;
      }
      case 'restore':
        restored = message;
        putAhead(message);
        return save();
      case 'patches':
        for (const patch of message.patches) {
          if (patch.op !== 'set' || patch.item.kind !== 'prompt') continue;
          spend(patch.item.attachments);
          // The host has sent it again, as after "Continue with...".
          if (patch.item.text === restored?.text) dropRestored();
        }
        return;
      case 'state':
        return message.state.queue.forEach(({ attachments }) => spend(attachments));
      case 'selection':
        if (message.edited && message.selection && selection.value && keyOf(selection.value) === dismissed.value) {
          dismissed.value = keyOf(message.selection);
        }
        selection.value = message.selection;
        if (!message.selection) dismissed.value = '';
        return;
      case 'focus':
        return focusComposer();
      default:
    }
  }),
);
