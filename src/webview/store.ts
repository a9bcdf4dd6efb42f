// The page's copy of what the host owns.
import { batch, computed, signal } from '@preact/signals';
import type { Todo } from '../core/events';
import type { Item } from '../core/items';
import type { ChatState, HostMessage } from '../core/messages';
import { describeHandoff } from '../core/wording';
import { post } from './host';
import { Transcript } from './log/transcript';
import { Viewport } from './log/viewport';
import { oneLine } from './text';

export const viewport = signal(new Viewport(new Transcript([])));
/** Absent until the host has answered `ready`. */
export const chat = signal<ChatState>();
export const running = computed(() => (chat.value?.phase ?? 'idle') !== 'idle');
export const countingDown = computed(() => chat.value?.countdown !== undefined);
export const hasChanges = computed(() => (chat.value?.changes.files ?? 0) > 0);
export const folders = signal<string[]>([]);
export const empty = signal(true);
export const glimpsing = signal(false);
/** How the last turn ended, if it did so while the page was open. For screen readers. */
export const lastEnd = signal<'completed' | 'stopped' | 'failed'>();
/** The running turn's latest hand-off or warning, such as a harness's retry. For screen readers. */
export const turnNews = signal('');
/** The latest to-dos of the turn that has not ended. */
export const liveTodos = signal<Todo[]>();
/** The index of the last `end` row, until another turn begins. */
export const lastEndIndex = signal<number>();

function followTurn(item: Item, index: number): void {
  if (item.kind === 'todos') liveTodos.value = item.todos;
  if (item.kind !== 'end' && item.kind !== 'prompt') return;
  liveTodos.value = undefined;
  lastEndIndex.value = item.kind === 'end' ? index : undefined;
}

function announce(item: Item): void {
  if (item.kind === 'handoff') turnNews.value = `${describeHandoff(item)}. ${item.why ?? ''}`.trim();
  else if (item.kind === 'notice' && item.level === 'warning') turnNews.value = oneLine(item.text);
  else if (item.kind === 'prompt') turnNews.value = '';
}

function setState(state: ChatState): void {
  chat.value = state;
  // Every tool row reads the folders, and should not be drawn again for each change of phase.
  if (state.folders.join('\0') !== folders.value.join('\0')) folders.value = state.folders;
}

export function receive(message: HostMessage): void {
  batch(() => {
    switch (message.type) {
      case 'glimpse':
        viewport.value = new Viewport(new Transcript(message.items));
        [glimpsing.value, empty.value, liveTodos.value, lastEndIndex.value] = [true, false, undefined, undefined];
        break;
      case 'reset':
        glimpsing.value = false;
        viewport.value = new Viewport(new Transcript(message.items));
        setState(message.state);
        empty.value = message.items.length === 0;
        lastEnd.value = liveTodos.value = lastEndIndex.value = undefined;
        turnNews.value = '';
        message.items.forEach(followTurn);
        break;
      case 'patches':
        for (const patch of message.patches) {
          // A harness's retries replace each other in one row, and only the first is read out.
          if (patch.op === 'set' && patch.index === viewport.value.transcript.length) announce(patch.item);
          viewport.value.transcript.apply(patch);
          if (patch.op !== 'set') continue;
          lastEnd.value = patch.item.kind === 'end' ? patch.item.end.status : undefined;
          followTurn(patch.item, patch.index);
        }
        empty.value = viewport.value.transcript.length === 0;
        viewport.value.refresh();
        break;
      case 'rows':
        viewport.value.fill(message.patches);
        break;
      case 'state':
        setState(message.state);
        break;
      default:
    }
  });
  if ((message.type === 'reset' || message.type === 'rows') && message.more) post({ type: 'more-rows' });
}
