// The line under a call that folds its sub-agent's work. The steps themselves are rows of the log.
import type { Item } from '../../core/items';
import { shownPath } from '../../core/paths';
import { plural } from '../../core/plural';
import { Icon } from '../controls';
import { folders } from '../store';
import { oneLine } from '../text';

interface StepsProps {
  call: Item;
  count: number;
  last: Item;
  open: boolean;
  onToggle: () => void;
}

const isRunning = (item: Item) => item.kind === 'tool' && item.status === 'running';

function describeStep(step: Item): string {
  if (step.kind !== 'tool') return step.kind === 'thinking' ? 'Thinking…' : 'Writing…';
  const { title, subject, paths = [] } = step.call;
  const object = subject ?? paths.map((path) => shownPath(folders.value, path)).join(', ');
  return oneLine(title.includes(object) ? title : `${title} ${object}`);
}

export function Steps({ call, count, last, open, onToggle }: StepsProps) {
  // An agent in the background works on after its call has returned.
  const current = (isRunning(call) || isRunning(last)) && describeStep(last);
  return (
    <button type="button" class="steps" aria-expanded={open} onClick={onToggle}>
      <Icon name={open ? 'chevron-down' : 'chevron-right'} />
      <span class="label">
        {plural(count, 'step')}
        {current && ` · ${current}`}
      </span>
    </button>
  );
}
