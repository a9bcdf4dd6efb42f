// All that stays put below the conversation.
import type { ComponentChildren } from 'preact';
import type { ChatRequest, ChatState } from '../../core/messages';
import { plural } from '../../core/plural';
import { useTimeLeft } from '../clock';
import { Icon, LineCounts, singleClick } from '../controls';
import { Problem } from '../problem';
import { post } from '../host';
import { LiveTodos } from './live-todos';
import { Meter } from './meter';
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
      {state?.copy && <Copy {...state} />}
      {state?.readOnly && (
        <Bar name="Read-only session" actions={[]}>
          <Icon name="lock" /> Read-only in every mode
        </Bar>
      )}
      {state && state.changes.files > 0 && <Changes {...state} />}
      {state && state.comments > 0 && (
        <Bar name="Review comments" actions={[['Send Comments', { type: 'review', what: 'comments' }]]}>
          {plural(state.comments, 'review comment')}
        </Bar>
      )}
      <Composer state={state} />
      <div class="dock-foot">{state && <Meter state={state} />}</div>
    </div>
  );
}

type Action = [label: string, request: ChatRequest, hint?: string];

/** One of the lines that sit on the message box. */
function Bar({ name, actions, children }: { name: string; actions: Action[]; children: ComponentChildren }) {
  return (
    <div class="changes" role="group" aria-label={name}>
      <span class="changes-count">{children}</span>
      <span class="changes-actions">
        {actions.map(([label, request, hint]) => (
          <button key={label} type="button" class="flat-button" title={hint} onClick={singleClick(() => post(request))}>
            {label}
          </button>
        ))}
      </span>
    </div>
  );
}

function Copy({ copy, changes }: ChatState) {
  const actions: Action[] = [];
  const add = (label: string, what: 'terminal' | 'patch' | 'unapply', hint: string) =>
    actions.push([label, { type: 'copy-action', what }, hint]);
  if (copy?.ready) add('Terminal', 'terminal', 'Open a terminal in the copy');
  if (changes.files > 0) add('Save Patch', 'patch', 'Save the pending changes as a patch');
  if (copy?.applied)
    add('Undo Apply', 'unapply', `Its work is in ${plural(copy.applied, 'file')} of yours. Take it out`);
  return (
    <Bar name="Isolated session" actions={actions}>
      <Icon name="git-branch" /> Private copy
    </Bar>
  );
}

function Changes({ changes: { files, added, removed }, copy }: ChatState) {
  const actions: Action[] = [
    ['Review', { type: 'review', what: 'open' }],
    ['Keep All', { type: 'review', what: 'keep' }, copy && 'Apply these changes to your files'],
    ['Undo All', { type: 'review', what: 'undo' }, copy && 'Take these changes back, in the copy'],
  ];
  return (
    <Bar name="Pending changes" actions={actions}>
      {plural(files, 'file')} changed <LineCounts added={added} removed={removed} />
    </Bar>
  );
}
