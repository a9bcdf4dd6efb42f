import type { Todo } from '../../core/events';
import { Icon } from '../controls';

const STATES: Record<Todo['status'], { icon: string; label: string }> = {
  pending: { icon: 'circle-large', label: 'To do' },
  active: { icon: 'arrow-circle-right', label: 'In progress' },
  done: { icon: 'pass', label: 'Done' },
};

export const countDone = (todos: Todo[]): number => todos.filter((todo) => todo.status === 'done').length;

export function TodoList({ todos }: { todos: Todo[] }) {
  return (
    <ul class="todo-list">
      {todos.map(({ text, status }) => (
        <li class={status}>
          <Icon name={STATES[status].icon} />
          <span class="unseen">{STATES[status].label}: </span>
          <span>{text}</span>
        </li>
      ))}
    </ul>
  );
}

export function Todos({ todos }: { todos: Todo[] }) {
  if (todos.length === 0) return null;
  return (
    <div class="todos">
      <div class="quiet">
        To-dos · {countDone(todos)} of {todos.length} done
      </div>
      <TodoList todos={todos} />
    </div>
  );
}
