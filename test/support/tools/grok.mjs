import { call } from './call.mjs';

const STATUS = { pending: 'pending', active: 'in_progress', done: 'completed' };

const write = (path, content) => call('write', { file_path: path, content });
const shell = (command, more) => call('run_terminal_command', { command, description: 'Run a command', ...more });

/** Grok names the file for the plan when planning begins. */
const planFile = ({ messages }) =>
  /Write your plan to (.+?plan\.md)/.exec(messages.findLast(({ role }) => role === 'tool').text)[1];

export const grok = {
  read: (path) => call('read_file', { target_file: path }),
  edit: (path, old, next) => call('search_replace', { file_path: path, old_string: old, new_string: next }),
  write,
  shell,
  search: (pattern, path) => call('grep', { pattern, path }),
  mcp: (server, tool, input) => [{ tool: call('use_tool', { tool_name: `${server}__${tool}`, tool_input: input }) }],
  ask(question, labels) {
    const options = labels.map((label) => ({ label, description: 'An option' }));
    return [{ tool: call('ask_user_question', { questions: [{ question, options }] }) }];
  },
  todos(list) {
    const todos = list.map(({ text, status }, index) => ({ id: `${index}`, content: text, status: STATUS[status] }));
    return [{ tool: call('todo_write', { merge: false, todos }) }];
  },
  plan: (markdown) => [
    { tool: call('enter_plan_mode', {}) },
    (request) => ({ tool: write(planFile(request), markdown) }),
    { tool: call('exit_plan_mode', {}) },
  ],
  delegate: (prompt, more) => [
    { tool: call('spawn_subagent', { prompt, description: 'An errand', background: false, ...more }) },
  ],
  background: (command) => [{ tool: shell(command, { background: true }) }],
};
