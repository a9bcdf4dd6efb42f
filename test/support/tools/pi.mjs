import { call } from './call.mjs';

const write = (path, content) => call('write', { path, content });
const step = (name, input) => [{ tool: call(name, input) }];

// The tools for questions, to-dos and plans are those of Hitch's extension.
export const pi = {
  read: (path) => call('read', { path }),
  // Pi's edit tool cannot make a file.
  edit: (path, oldText, newText) =>
    oldText === '' ? write(path, newText) : call('edit', { path, edits: [{ oldText, newText }] }),
  write,
  shell: (command) => call('bash', { command }),
  search: (pattern, path) => call('grep', { pattern, path }),
  mcp: (server, tool, input) => step(`mcp__${server}__${tool}`.replaceAll('-', '_'), input),
  ask: (question, labels) =>
    step('ask_user', { questions: [{ question, options: labels.map((label) => ({ label })) }] }),
  todos: (todos) => step('set_todos', { todos }),
  plan: (plan) => step('propose_plan', { plan }),
};
