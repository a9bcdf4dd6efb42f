// What the user is writing.
import { effect, signal } from '@preact/signals';
import { createRef } from 'preact';
import { onHost, saveDraft, savedDraft } from '../host';

export const draft = signal(savedDraft());
effect(() => saveDraft(draft.value));

export const composerInput = createRef<HTMLTextAreaElement>();
export const focusComposer = (): void => composerInput.current?.focus();

onHost((message) => {
  if (message.type === 'restore') draft.value = draft.value ? `${message.text}\n\n${draft.value}` : message.text;
  if (message.type === 'focus') focusComposer();
});
