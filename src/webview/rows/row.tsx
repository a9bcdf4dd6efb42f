// What each kind of item looks like. The larger ones have files of their own.
import type { Todo } from '../../core/events';
import { describeRewind, type Item } from '../../core/items';
import { describeUsage } from '../../core/usage';
import { Fold, Icon, Link, Problem, singleClick } from '../controls';
import { post } from '../host';
import type { Row } from '../log/transcript';
import type { Viewport } from '../log/viewport';
import { MarkdownBlock } from '../markdown/markdown';
import { describeDuration } from '../text';
import { Approval } from './approval';
import { Prompt } from './prompt';
import { Questions } from './question';
import { Tool } from './tool';

/** `live`: the last item of a turn that is running. */
export function RowContent({ row, live, viewport }: { row: Row; live: boolean; viewport: Viewport }) {
  const { item, markdown } = row;
  if (markdown) return <MarkdownBlock blocks={markdown.blocks} index={markdown.index} />;

  const fold = { open: row.open, onToggle: () => viewport.toggle(row.index) };
  const slot = { drafts: viewport.transcript.drafts, index: row.index };
  switch (item.kind) {
    case 'prompt':
      return <Prompt item={item} slot={slot} {...fold} />;
    case 'steer':
    case 'text':
      return null;
    case 'thinking':
      return (
        <Fold
          class="thinking"
          {...fold}
          summary={[<Icon name={live ? 'loading' : 'lightbulb'} />, <span>{live ? 'Thinking…' : 'Thought'}</span>]}
        />
      );
    case 'tool':
      return <Tool item={item} {...fold} />;
    case 'approval':
      return <Approval item={item} slot={slot} {...fold} />;
    case 'question':
      return <Questions item={item} forms={viewport.transcript.forms} />;
    case 'todos':
      return <Todos todos={item.todos} />;
    case 'notice':
      return (
        <div class={`notice ${item.level}`}>
          <Icon name={item.level} />
          <span>{item.text}</span>
        </div>
      );
    case 'rewound':
      return <Rewound item={item} />;
    case 'end':
      return <End item={item} />;
  }
}

function Rewound({ item }: { item: Extract<Item, { kind: 'rewound' }> }) {
  return (
    <div class="notice rewound">
      <Icon name="discard" />
      <span>
        {describeRewind(item)}{' '}
        <Link title="Take this rewind back" onClick={singleClick(() => post({ type: 'redo', op: item.op }))}>
          Redo
        </Link>
      </span>
    </div>
  );
}

const TODO_STATES: Record<Todo['status'], { icon: string; label: string }> = {
  pending: { icon: 'circle-large', label: 'To do' },
  active: { icon: 'arrow-circle-right', label: 'In progress' },
  done: { icon: 'pass', label: 'Done' },
};

function Todos({ todos }: { todos: Todo[] }) {
  const done = todos.filter((todo) => todo.status === 'done').length;
  return (
    <div class="todos">
      <div class="quiet">
        To-dos · {done} of {todos.length} done
      </div>
      <ul>
        {todos.map(({ text, status }) => (
          <li class={status}>
            <Icon name={TODO_STATES[status].icon} />
            <span class="unseen">{TODO_STATES[status].label}: </span>
            <span>{text}</span>
          </li>
        ))}
      </ul>
    </div>
  );
}

function End({ item: { end, cut, profile, usage, durationMs } }: { item: Extract<Item, { kind: 'end' }> }) {
  const outcome = cut ? 'Interrupted: the window closed during this turn' : end.status === 'stopped' && 'Stopped';
  // A turn that was cut off has no known length.
  const facts = [profile, !cut && describeDuration(durationMs), usage && describeUsage(usage)];
  return (
    <div class="end" data-status={end.status}>
      {end.status === 'failed' && !cut && <Problem level="error" {...end.error} />}
      {outcome && (
        <div class="notice">
          <Icon name={cut ? 'debug-disconnect' : 'stop-circle'} />
          <span>{outcome}</span>
        </div>
      )}
      <div class="usage">{facts.filter(Boolean).join(' · ')}</div>
    </div>
  );
}
