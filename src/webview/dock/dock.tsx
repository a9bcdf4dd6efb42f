// All that stays put below the conversation.
import type { ChangeCount } from '../../core/journal';
import type { ChatState, Phase } from '../../core/messages';
import { plural } from '../../core/plural';
import { Icon, LineCounts, Link, Problem, singleClick } from '../controls';
import { post } from '../host';
import { LiveTodos } from '../live-todos';
import { Meter } from '../meter';
import { lastEnd, viewport } from '../store';
import { Composer } from './composer';
import { Queue } from './queue';

export function Dock({ state }: { state: ChatState | undefined }) {
  return (
    <div class="dock">
      <LiveTodos />
      <Status phase={state?.phase ?? 'idle'} waitsFor={state?.waitsFor} />
      <div role="alert">{state?.problem && <Problem level="warning" {...state.problem} />}</div>
      {state && <Queue queue={state.queue} phase={state.phase} />}
      {state && state.changes.files > 0 && <Changes {...state.changes} />}
      {state && state.comments > 0 && <Comments count={state.comments} />}
      <Composer state={state} />
      <div class="dock-foot">{state && <Meter state={state} />}</div>
    </div>
  );
}

const PHASES: Record<Exclude<Phase, 'idle'>, { icon: string; text: string }> = {
  queued: { icon: 'watch', text: 'Waiting for another session’s turn in this folder' },
  starting: { icon: 'loading', text: 'Starting the agent…' },
  working: { icon: 'loading', text: 'Working…' },
  waiting: { icon: 'bell', text: 'Waiting for your answer' },
  stopping: { icon: 'loading', text: 'Stopping…' },
};

const ENDINGS = { completed: 'The agent has finished.', stopped: 'The turn was halted.', failed: 'The turn failed.' };

/** Keeps its height when idle, so that the conversation does not move as turns begin and end. */
function Status({ phase, waitsFor }: Pick<ChatState, 'phase' | 'waitsFor'>) {
  const usual = phase === 'idle' ? undefined : PHASES[phase];
  const shown = usual && waitsFor ? { ...usual, text: `Waiting for the session “${waitsFor.title}”` } : usual;
  return (
    <div class="status" data-phase={phase}>
      {shown && <Icon name={shown.icon} />}
      <span role="status" class={shown ? 'label' : 'unseen'} title={shown?.text}>
        {shown?.text ?? (lastEnd.value && ENDINGS[lastEnd.value])}
      </span>
      {waitsFor && (
        <Link
          title="Go to the session whose turn has this folder"
          onClick={() => post({ type: 'open-session', id: waitsFor.id })}
        >
          Show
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

const REVIEW_ACTIONS = [
  ['open', 'Review'],
  ['keep', 'Keep All'],
  ['undo', 'Undo All'],
] as const;

function Changes({ files, added, removed }: ChangeCount) {
  return (
    <div class="changes" role="group" aria-label="Pending changes">
      <span class="changes-count">
        {plural(files, 'file')} changed <LineCounts added={added} removed={removed} />
      </span>
      <span class="changes-actions">
        {REVIEW_ACTIONS.map(([what, label]) => (
          <button type="button" class="flat-button" onClick={() => post({ type: 'review', what })}>
            {label}
          </button>
        ))}
      </span>
    </div>
  );
}

function Comments({ count }: { count: number }) {
  return (
    <div class="changes" role="group" aria-label="Review comments">
      <span class="changes-count">{plural(count, 'review comment')}</span>
      <span class="changes-actions">
        <button
          type="button"
          class="flat-button"
          onClick={singleClick(() => post({ type: 'review', what: 'comments' }))}
        >
          Send Comments
        </button>
      </span>
    </div>
  );
}
