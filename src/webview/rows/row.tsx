// What each kind of item looks like. The larger ones have files of their own.
import { describeRewind, type Item } from '../../core/items';
import { describeHandoff } from '../../core/wording';
import { Fold, Icon, Link, singleClick } from '../controls';
import { post } from '../host';
import type { Row } from '../log/transcript';
import type { Viewport } from '../log/viewport';
import { MarkdownBlock } from '../markdown/markdown';
import { Approval } from './approval';
import { End } from './end';
import { Prompt, Steer } from './prompt';
import { Questions } from './question';
import { Todos } from './todos';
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
      return <Steer item={item} {...fold} />;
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
    case 'handoff':
      return (
        <div class="handoff">
          <div class="divider">
            <Icon name="arrow-swap" />
            <p>{describeHandoff(item)}</p>
          </div>
          {item.why && <p>{item.why}</p>}
        </div>
      );
    case 'rewound':
      return <Rewound item={item} />;
    case 'end':
      return <End item={item} slot={slot} />;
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
