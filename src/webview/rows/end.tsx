// The end of a turn. Only the latest offers anything to press: what an older one said may no longer hold.
import { describeCheck, type Check } from '../../core/check';
import type { Changed, Item } from '../../core/items';
import { shownPath } from '../../core/paths';
import { describeUsage } from '../../core/usage';
import { describeChanged, describeWorkers } from '../../core/wording';
import { Icon, Link } from '../controls';
import { act } from '../dock/draft';
import { post } from '../host';
import { folders, hasChanges, lastEndIndex, running } from '../store';
import { describeDuration } from '../text';
import { useDraft, type DraftSlot } from './draft';
import { Retry, TurnFailure } from './failure';
import { PlanAnswers } from './plan';

export function End({ item, slot }: { item: Extract<Item, { kind: 'end' }>; slot: DraftSlot }) {
  const { end, cut, planned, usage, durationMs, changed, check } = item;
  const current = lastEndIndex.value === slot.index && !running.value;
  const outcome = cut
    ? 'Interrupted: the window closed or crashed during this turn'
    : end.status === 'stopped' && 'Stopped';
  // A turn that was cut off has no known length.
  const facts = [describeWorkers(item), !cut && describeDuration(durationMs), usage && describeUsage(usage)];
  return (
    <div class="end" data-status={end.status}>
      {end.status === 'failed' && !cut && <TurnFailure error={end.error} current={current} />}
      {outcome && (
        <div class="notice">
          <Icon name={cut ? 'debug-disconnect' : 'stop-circle'} />
          <span>{outcome}</span>
        </div>
      )}
      {check && <Verdict check={check} current={current} />}
      {changed && <AlreadyChanged changed={changed} current={current} />}
      {cut && current && (
        <div class="actions">
          <Retry />
        </div>
      )}
      {planned && current && <PlanOffer slot={slot} />}
      <div class="end-facts">
        <div class="usage">{facts.filter(Boolean).join(' · ')}</div>
        {current && end.status === 'completed' && hasChanges.value && (
          <Link
            title="Have another agent review these changes"
            onClick={() => post({ type: 'review', what: 'opinion' })}
          >
            Second opinion
          </Link>
        )}
      </div>
    </div>
  );
}

function Verdict({ check, current }: { check: Check; current: boolean }) {
  const { verdict } = check;
  const isSetUp = verdict === 'timeout' || verdict === 'unstartable';
  return (
    <div class="notice check" data-verdict={verdict}>
      <Icon name={isSetUp ? 'warning' : verdict === 'passed' ? 'pass' : 'error'} />
      <span>
        <span class="check-words">{describeCheck(check)}</span>{' '}
        {current && isSetUp && (
          <Link onClick={() => post({ type: 'fix', fix: { action: 'edit-verify' } })}>Edit Setting</Link>
        )}
      </span>
    </div>
  );
}

function AlreadyChanged({ changed, current }: { changed: Changed; current: boolean }) {
  return (
    <div class="notice">
      <Icon name="diff" />
      <span>
        <span class="changed">{describeChanged(changed, (path) => shownPath(folders.value, path))}</span>{' '}
        {current && hasChanges.value && (
          <Link onClick={() => post({ type: 'review', what: 'open' })}>Review changes</Link>
        )}
      </span>
    </div>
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
