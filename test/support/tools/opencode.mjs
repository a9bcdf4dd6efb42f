import { call } from './call.mjs';

const STATUS = { pending: 'pending', active: 'in_progress', done: 'completed' };

export const opencode = {
  read: (path) => call('read', { filePath: path }),
  edit: (path, old, next) => call('edit', { filePath: path, oldString: old, newString: next }),
  write: (path, content) => call('write', { filePath: path, content }),
  shell: (command) => call('bash', { command, description: 'Run a command' }),
  fetch: (url) => call('webfetch', { url, format: 'text' }),
  search: (pattern, path) => call('grep', { pattern, path }),
  mcp: (server, tool, input) => [{ tool: call(`${server}_${tool}`, input) }],
  ask(question, labels) {
    const options = labels.map((label) => ({ label, description: 'An option' }));
    return [{ tool: call('question', { questions: [{ question, header: 'Question', options }] }) }];
  },
  todos(list) {
    const todos = list.map(({ text, status }) => ({ content: text, status: STATUS[status], priority: 'medium' }));
    return [{ tool: call('todowrite', { todos }) }];
  },
  plan: (plan) => [{ tool: call('propose_plan', { plan }) }],
  delegate: (prompt) => [{ tool: call('task', { description: 'Errand', prompt, subagent_type: 'general' }) }],
};
