// The line that says what the session is doing, or what it waits for.
import type { ChatState, Countdown, Phase } from '../../core/messages';
import { describeTime } from '../../core/wording';
import { useTimeLeft } from '../clock';
import { Icon, Link, singleClick } from '../controls';
import { post } from '../host';
import { lastEnd, turnNews, viewport } from '../store';
import { describeTimeLeft } from '../text';
import { act } from './draft';

const PHASES: Record<Exclude<Phase, 'idle'>, { icon: string; text: string }> = {
  queued: { icon: 'watch', text: 'Waiting for another session’s turn in this folder' },
  starting: { icon: 'loading', text: 'Starting the agent…' },
  copying: { icon: 'loading', text: 'Making a private copy…' },
  checking: { icon: 'loading', text: 'Checking the changes…' },
  working: { icon: 'loading', text: 'Working…' },
  waiting: { icon: 'bell', text: 'Waiting for your answer' },
  sleeping: { icon: 'watch', text: 'Waiting' },
  stopping: { icon: 'loading', text: 'Stopping…' },
};

const ENDINGS = { completed: 'The agent has finished.', stopped: 'The turn was halted.', failed: 'The turn failed.' };

function describeIdle(countdown: Countdown | undefined): string | undefined {
  if (!countdown) return lastEnd.value && ENDINGS[lastEnd.value];
  const { profile, until, attempt, attempts } = countdown;
  return `Waiting for a limit to end. Retrying with ${profile} at ${describeTime(until)}, try ${attempt} of ${attempts}.`;
}

/** Keeps its height when idle, so that the conversation does not move as turns begin and end. */
export function Status({
  phase = 'idle',
  status,
  waitsFor,
  canIsolate,
  countdown,
  standIn,
  helpers = [],
}: Partial<ChatState>) {
  const usual = phase === 'idle' ? undefined : PHASES[phase];
  const own = phase === 'working' || phase === 'sleeping' ? status?.replace(/^w/, 'W') : undefined;
  const asking = phase === 'waiting' ? undefined : helpers.find(({ asks }) => asks);
  const helper = asking ?? (phase === 'sleeping' || (phase === 'idle' && !countdown) ? helpers[0] : undefined);
  const text = waitsFor ? `Waiting for the session “${waitsFor.title}”` : own;
  const shown = asking
    ? { icon: 'bell', text: `${asking.name} needs your answer` }
    : usual
      ? { ...usual, text: text ?? usual.text }
      : helper && { icon: 'loading', text: `Still at work: ${helpers.map(({ name }) => name).join(', ')}` };
  return (
    <div class="status" data-phase={phase}>
      {shown && <Icon name={shown.icon} />}
      <span role="status" class={shown ? 'label' : 'unseen'} title={shown?.text}>
        {shown?.text ?? describeIdle(countdown)}
      </span>
      <span class="unseen turn-news" aria-live="polite">
        {turnNews}
      </span>
      {!shown && (countdown ? <NextTry {...countdown} /> : standIn && <StandIn {...standIn} />)}
      {waitsFor && (
        <Link
          title="Go to the session whose turn has this folder"
          onClick={() => post({ type: 'open-session', id: waitsFor.id })}
        >
          Show
        </Link>
      )}
      {helper && (
        <Link title={`Go to ${helper.name}`} onClick={() => post({ type: 'open-session', id: helper.id })}>
          Show
        </Link>
      )}
      {helper && !usual && (
        <Link title="Stop the agents that this session has delegated to" onClick={() => post({ type: 'stop' })}>
          Stop
        </Link>
      )}
      {canIsolate && (
        <Link
          title="Run this prompt now, in a private copy of your files"
          onClick={singleClick(() => post({ type: 'copy-action', what: 'move' }))}
        >
          Run Isolated
        </Link>
      )}
      {phase === 'waiting' && (
        <Link title="Go to the request" onClick={() => viewport.value.toWaiting()}>
          Show
        </Link>
      )}
    </div>
  );
}

function StandIn({ profile, until }: NonNullable<ChatState['standIn']>) {
  const text = `${profile} stands in until ${describeTime(until)}`;
  return (
    <>
      <Icon name="arrow-swap" />
      <span class="label" title={text}>
        {text}
      </span>
    </>
  );
}

function NextTry({ profile, until, attempt, attempts }: Countdown) {
  return (
    <div class="countdown" role="group" aria-label="Countdown">
      <span class="fitted" title={`Retrying with ${profile} at ${describeTime(until)}`}>
        <Icon name="watch" />
        <span class="label">Retrying with {profile}</span> <TimeLeft until={until} />
      </span>
      <span class="countdown-actions">
        <span class="label">
          Try {attempt} of {attempts}
        </span>
        <Link onClick={singleClick(() => act({ type: 'retry' }))}>Retry now</Link>
        <Link onClick={singleClick(() => act({ type: 'cancel-countdown' }))}>Cancel</Link>
      </span>
    </div>
  );
}

/** A timer is not a live region: a screen reader says it only when asked. */
function TimeLeft({ until }: { until: number }) {
  return <span role="timer">in {describeTimeLeft(useTimeLeft(until, 1000))}</span>;
}
