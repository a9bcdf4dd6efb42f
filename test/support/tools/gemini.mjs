import { call } from './call.mjs';

const STATUS = { pending: 'pending', active: 'in_progress', done: 'completed' };

export const gemini = {
  read: (path) => call('read_file', { file_path: path }),
  edit: (path, old, next) =>
    call('replace', { file_path: path, old_string: old, new_string: next, instruction: 'Make the change' }),
  write: (path, content) => call('write_file', { file_path: path, content }),
  shell: (command) => call('run_shell_command', { command }),
  fetch: (url) => call('web_fetch', { prompt: `Sum up ${url}` }),
  search: (pattern, path) => call('grep_search', { pattern, dir_path: path }),
  mcp: (server, tool, input) => [{ tool: call(`mcp_${server}_${tool}`, input) }],
  todos: (todos) => [
    {
      tool: call('write_todos', {
        todos: todos.map(({ text, status }) => ({ description: text, status: STATUS[status] })),
      }),
    },
  ],
  plan: (markdown) => [
    { tool: call('enter_plan_mode', {}) },
    { tool: call('write_file', { file_path: 'plan.md', content: markdown }) },
    { tool: call('exit_plan_mode', { plan_filename: 'plan.md' }) },
  ],
};
