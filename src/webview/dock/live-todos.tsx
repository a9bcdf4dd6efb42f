// The running turn's to-do list, in the dock, since its row soon scrolls away.
import { useState } from 'preact/hooks';
import { Fold, Icon } from '../controls';
import { countDone, TodoList } from '../rows/todos';
import { liveTodos, running } from '../store';
import './live-todos.css';
import { oneLine } from '../text';

export function LiveTodos() {
  const [open, setOpen] = useState(false);
  const todos = liveTodos.value ?? [];
  if (!running.value || todos.length === 0) return null;
  const step = todos.find(({ status }) => status === 'active') ?? todos.find(({ status }) => status === 'pending');
  const text = open ? 'To-dos' : oneLine(step?.text ?? 'All done');
  const summary = (
    <>
      <Icon name="checklist" />
      <span class="label" title={text}>
        {text}
      </span>
      <span class="progress">
        {countDone(todos)} of {todos.length}
        <span class="unseen"> done</span>
      </span>
    </>
  );
  return (
    <section class="live-todos" aria-label="To-dos">
      <Fold class="plan-steps" open={open} onToggle={() => setOpen(!open)} summary={summary}>
        <div role="group" aria-label="Steps" tabIndex={0}>
          <TodoList todos={todos} />
        </div>
      </Fold>
    </section>
  );
}
