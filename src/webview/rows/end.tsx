// The end of a turn. Only the latest offers anything to press: what an older one said may no longer hold.
import type { Item } from '../../core/items';
import type { PageMessage } from '../../core/messages';
import { describeUsage } from '../../core/usage';
import { Icon, Problem, singleClick } from '../controls';
import { dropRestored, focusComposer } from '../dock/draft';
import { post } from '../host';
import { lastEndIndex, running } from '../store';
import { describeDuration } from '../text';
import { useDraft, type DraftSlot } from './draft';
import { PlanAnswers } from './plan';

/** The button is about to go, and the focus would be lost with it. */
function act(message: PageMessage): void {
  post(message);
  focusComposer();
}

export function End({ item, slot }: { item: Extract<Item, { kind: 'end' }>; slot: DraftSlot }) {
  const { end, cut, planned, profile, usage, durationMs } = item;
  const current = lastEndIndex.value === slot.index && !running.value;
  const outcome = cut ? 'Interrupted: the window closed during this turn' : end.status === 'stopped' && 'Stopped';
  // A turn that was cut off has no known length.
  const facts = [profile, !cut && describeDuration(durationMs), usage && describeUsage(usage)];
  return (
    <div class="end" data-status={end.status}>
      {end.status === 'failed' && !cut && (
        <Problem level="error" message={end.error.message} fixes={current ? end.error.fixes : undefined}>
          {current && <Retry primary={!end.error.fixes?.length} />}
        </Problem>
      )}
      {outcome && (
        <div class="notice">
          <Icon name={cut ? 'debug-disconnect' : 'stop-circle'} />
          <span>{outcome}</span>
        </div>
      )}
      {cut && current && (
        <div class="actions">
          <Retry />
        </div>
      )}
      {planned && current && <PlanOffer slot={slot} />}
      <div class="usage">{facts.filter(Boolean).join(' · ')}</div>
    </div>
  );
}

function retry(): void {
  // A prompt that got no answer came back to the composer, and is now sent from here.
  dropRestored();
  act({ type: 'retry' });
}

function Retry({ primary }: { primary?: boolean }) {
  return (
    <button
      type="button"
      class={primary ? 'button primary' : 'button'}
      title="Run this turn again"
      onClick={singleClick(retry)}
    >
      Retry
    </button>
  );
}

function PlanOffer({ slot }: { slot: DraftSlot }) {
  const draft = useDraft(slot);
  const revise = (text: string) => {
    // The host gives the words back to the composer if they cannot be delivered.
    draft.change(undefined);
    act({ type: 'revise-plan', text });
  };
  return (
    <div class="card" role="group" aria-label="Plan">
      <div class="card-title">
        <Icon name="checklist" />
        <span>Go ahead with this plan?</span>
      </div>
      <PlanAnswers
        draft={draft}
        hint="Leave Plan mode and tell the agent to begin"
        onApprove={() => act({ type: 'approve-plan' })}
        onRevise={revise}
      />
    </div>
  );
}
