// The profile, the model and the mode, each of which opens a quick pick.
import type { ChatState } from '../../core/messages';
import { MODE_TEXT } from '../../core/mode';
import { describeTime } from '../../core/wording';
import { Icon } from '../controls';
import { post } from '../host';

export function Pickers({ state: { profile, model, effort, mode, standIn } }: { state: ChatState }) {
  return (
    <div class="pickers">
      <Picker what="profile" name="Profile" value={profile ?? 'No agent'} standIn={standIn} />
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
  standIn?: ChatState['standIn'];
}

function Picker({ what, name, value, suffix, detail, standIn }: PickerProps) {
  const detour = standIn ? `, at its limit. Prompts go to ${standIn.profile} until ${describeTime(standIn.until)}` : '';
  const label = `${name}: ${[value, suffix].filter(Boolean).join(' · ')}${detour}`;
  return (
    <button
      type="button"
      class={`flat-button picker ${what}`}
      aria-label={label}
      aria-haspopup="listbox"
      title={detail ? `${label}\n${detail}` : label}
      onClick={() => post({ type: 'pick', what })}
    >
      <span class={standIn ? 'label resting' : 'label'}>{value}</span>
      {standIn && [<Icon name="arrow-right" />, <span class="label">{standIn.profile}</span>]}
      {suffix && <span class="suffix">· {suffix}</span>}
      <Icon name="chevron-down" />
    </button>
  );
}
