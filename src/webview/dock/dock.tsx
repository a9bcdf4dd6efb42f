// All that stays put below the conversation.
import type { ChangeCount } from '../../core/journal';
import type { ChatState } from '../../core/messages';
import { plural } from '../../core/plural';
import { useTimeLeft } from '../clock';
import { LineCounts, Problem, singleClick } from '../controls';
import { post } from '../host';
import { LiveTodos } from '../live-todos';
import { Meter } from '../meter';
import { Composer } from './composer';
import { Queue } from './queue';
import { Status } from './status';

export function Dock({ state: told }: { state: ChatState | undefined }) {
  // The host says nothing when a rest runs out.
  const restIsOver = useTimeLeft(told?.standIn?.until ?? Infinity) <= 0;
  const state = told && restIsOver ? { ...told, standIn: undefined } : told;
  return (
    <div class="dock">
      <LiveTodos />
      <Status {...state} />
      <div role="alert">{state?.problem && <Problem level="warning" {...state.problem} />}</div>
      {state && <Queue queue={state.queue} phase={state.phase} />}
      {state && state.changes.files > 0 && <Changes {...state.changes} />}
      {state && state.comments > 0 && <Comments count={state.comments} />}
      <Composer state={state} />
      <div class="dock-foot">{state && <Meter state={state} />}</div>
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
