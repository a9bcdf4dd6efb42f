import { call } from './call.mjs';

const STATUS = { pending: 'pending', active: 'in_progress', done: 'done' };

/** Kimi names the file for a plan when planning begins. */
const planFile = ({ messages }) => messages.flatMap(({ text }) => /Plan file: (.+\.md)/.exec(text)?.[1] ?? []).at(-1);

export const kimi = {
  read: (path) => call('Read', { path }),
  // Its edit tool makes no new file.
  edit: (path, old, next) =>
    old ? call('Edit', { path, old_string: old, new_string: next }) : call('Write', { path, content: next }),
  write: (path, content) => call('Write', { path, content }),
  shell: (command) => call('Bash', { command }),
  fetch: (url) => call('FetchURL', { url }),
  search: (pattern, path) => call('Grep', { pattern, path, output_mode: 'content' }),
  mcp: (server, tool, input) => [{ tool: call(`mcp__${server}__${tool}`, input) }],
  ask: (question, labels) => [
    { tool: call('AskUserQuestion', { questions: [{ question, options: labels.map((label) => ({ label })) }] }) },
  ],
  todos: (todos) => [
    { tool: call('TodoList', { todos: todos.map(({ text, status }) => ({ title: text, status: STATUS[status] })) }) },
  ],
  plan: (markdown) => [
    { tool: call('EnterPlanMode', {}) },
    (request) => ({ tool: call('Write', { path: planFile(request), content: markdown }) }),
    { tool: call('ExitPlanMode', {}) },
  ],
  delegate: (prompt) => [{ tool: call('Agent', { prompt, description: 'An errand' }) }],
  background: (command) => [{ tool: call('Bash', { command, run_in_background: true, description: 'Wait' }) }],
};
