// The profile, the model and the mode, each of which opens a quick pick.
import type { ChatState } from '../../core/messages';
import { MODE_TEXT } from '../../core/mode';
import { Icon } from '../controls';
import { post } from '../host';

export function Pickers({ state: { profile, model, effort, mode } }: { state: ChatState }) {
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
