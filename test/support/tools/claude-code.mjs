import { call } from './call.mjs';

const STATUS = { pending: 'pending', active: 'in_progress', done: 'completed' };

/** The CLI tells the model where its plan goes. */
const planFile = ({ body }) => JSON.parse(`"${/[^\s"`]+plans[\\/]+[\w-]+\.md/.exec(JSON.stringify(body))[0]}"`);

// Claude Code edits or overwrites only a file that it has read in the conversation.
export const claudeCode = {
  read: (path) => call('Read', { file_path: path }),
  edit: (path, old, next) => call('Edit', { file_path: path, old_string: old, new_string: next }),
  write: (path, content) => call('Write', { file_path: path, content }),
  shell: (command) => call('Bash', { command, description: 'Run a command' }),
  fetch: (url) => call('WebFetch', { url, prompt: 'Sum it up' }),
  search: (pattern, path) => call('Bash', { command: `grep -r '${pattern}' '${path}'`, description: 'Search' }),
  mcp: (server, tool, input) => [{ tool: call(`mcp__${server}__${tool}`, input) }],
  ask(question, labels) {
    const options = labels.map((label) => ({ label, description: 'An option' }));
    const questions = [{ question, header: 'Question', options, multiSelect: false }];
    return [{ tool: call('AskUserQuestion', { questions }) }];
  },
  // Tasks are numbered from 1, so this is right once in a conversation.
  todos: (list) => [
    ...list.map(({ text }) => ({ tool: call('TaskCreate', { subject: text, description: text }) })),
    ...list.map(({ status }, index) => ({
      tool: call('TaskUpdate', { taskId: `${index + 1}`, status: STATUS[status] }),
    })),
  ],
  plan: (content) => [
    { tool: call('EnterPlanMode', {}) },
    (request) => ({ tool: call('Write', { file_path: planFile(request), content }) }),
    { tool: call('ExitPlanMode', {}) },
  ],
  delegate: (prompt) => [{ tool: call('Agent', { description: 'Errand', prompt, run_in_background: false }) }],
  background: (command) => [{ tool: call('Bash', { command, run_in_background: true }) }],
};
