// The agent changes its to-do list one task at a time; Hitch shows the whole list.
import type { Todo } from '../../core/events';
import { taskUpdateInput, todoWriteInput, type ToolData, type ToolInput } from './wire';

const STATUS = { pending: 'pending', in_progress: 'active', completed: 'done' } as const;

export const isTodoTool = (name: string): boolean => /^(TodoWrite|Task(Create|Update|Get|List))$/.test(name);

export class TodoList {
  private readonly tasks = new Map<string, Todo>();

  /** Takes in a call that has succeeded. Returns the list if that changed it. */
  apply(name: string, input: ToolInput, { task, tasks }: ToolData): Todo[] | undefined {
    const before = JSON.stringify([...this.tasks.values()]);
    const written = todoWriteInput.safeParse(input).data?.todos;
    const all = tasks ?? written?.map(({ content, status }, index) => ({ id: `${index}`, subject: content, status }));
    if (all) this.tasks.clear();
    for (const { id, subject, status = 'pending' } of all ?? (task ? [task] : [])) {
      this.tasks.set(id, { text: subject, status: STATUS[status] });
    }
    if (name === 'TaskUpdate') this.update(input);
    const todos = [...this.tasks.values()];
    return JSON.stringify(todos) === before ? undefined : todos;
  }

  private update(input: ToolInput): void {
    const change = taskUpdateInput.safeParse(input).data;
    if (!change) return;
    const { taskId, subject, status } = change;
    // A task from before a restart is unknown until the agent lists its tasks.
    const old = this.tasks.get(taskId);
    if (status === 'deleted') this.tasks.delete(taskId);
    else if (old) this.tasks.set(taskId, { text: subject ?? old.text, status: status ? STATUS[status] : old.status });
  }
}
