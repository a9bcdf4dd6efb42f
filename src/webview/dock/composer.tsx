import { useEffect, useState } from 'preact/hooks';
import type { ChatState } from '../../core/messages';
import { MODE_TEXT } from '../../core/mode';
import { Icon, isEnter, singleClick } from '../controls';
import { post } from '../host';
import { running, viewport } from '../store';
import { composerInput, draft, focusComposer } from './draft';

/** Why nothing can be sent now, if that is so. */
function obstacleOf(state: ChatState | undefined): string | undefined {
  // The host gives a prompt back if it turns out that it cannot be sent.
  if (!state) return undefined;
  if (state.phase === 'waiting') return 'Not sent: answer the agent’s request first.';
  if (state.phase !== 'idle') return 'Not sent: wait for this turn to end, or stop it.';
  return state.problem && 'Not sent: fix the problem above first.';
}

export function Composer({ state }: { state: ChatState | undefined }) {
  const obstacle = obstacleOf(state);
  const [refused, setRefused] = useState(false);
  useEffect(() => {
    if (!obstacle) setRefused(false);
  }, [obstacle]);

  const send = () => {
    const text = draft.value;
    if (!text.trim()) return;
    if (obstacle) return setRefused(true);
    post({ type: 'send', text });
    draft.value = '';
    viewport.value.toEnd();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    if (!isEnter(event) || event.shiftKey) return;
    event.preventDefault();
    send();
  };
  const press = (act: () => void) =>
    singleClick(() => {
      act();
      focusComposer();
    });

  return (
    <div class="composer">
      <textarea
        ref={composerInput}
        aria-label="Message"
        placeholder="Describe a task"
        rows={2}
        value={draft.value}
        onInput={(event) => (draft.value = event.currentTarget.value)}
        onKeyDown={onKeyDown}
      />
      <div class="refusal" role="alert">
        {refused && obstacle}
      </div>
      <div class="toolbar">
        {state && <Pickers state={state} />}
        {running.value ? (
          <button
            type="button"
            class="icon-button stop"
            aria-label="Stop"
            title="Stop"
            onClick={press(() => post({ type: 'stop' }))}
          >
            <Icon name="stop-circle" />
          </button>
        ) : (
          <button
            type="button"
            class="icon-button send"
            aria-label="Send"
            title="Send (Enter)"
            disabled={!draft.value.trim()}
            onClick={press(send)}
          >
            <Icon name="send" />
          </button>
        )}
      </div>
    </div>
  );
}

function Pickers({ state: { profile, model, effort, mode } }: { state: ChatState }) {
  return (
    <div class="pickers">
      <Picker what="profile" name="Profile" value={profile ?? 'No agent'} />
      <Picker what="model" name="Model" value={model ?? 'Default model'} suffix={effort} />
      <Picker what="mode" name="Mode" value={MODE_TEXT[mode].label} detail={MODE_TEXT[mode].detail} />
    </div>
  );
}

interface PickerProps {
  what: 'profile' | 'model' | 'mode';
  name: string;
  value: string;
  /** Stays in sight when the value is cut short. */
  suffix?: string;
  detail?: string;
}

function Picker({ what, name, value, suffix, detail }: PickerProps) {
  const label = `${name}: ${[value, suffix].filter(Boolean).join(' · ')}`;
  return (
    <button
      type="button"
      class={`flat-button picker ${what}`}
      aria-label={label}
      aria-haspopup="listbox"
      title={detail ? `${label}\n${detail}` : label}
      onClick={() => post({ type: 'pick', what })}
    >
      <span class="label">{value}</span>
      {suffix && <span class="suffix">· {suffix}</span>}
      <Icon name="chevron-down" />
    </button>
  );
}
