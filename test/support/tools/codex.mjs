import { existsSync, readFileSync } from 'node:fs';
import { call } from './call.mjs';

const marked = (mark, text) =>
  text
    .replace(/\n$/, '')
    .split(/\r?\n/)
    .map((line) => mark + line);

const quoted = (path) => `'${path.replaceAll("'", "'\\''")}'`;

/** In code mode the model has one tool, which runs JavaScript that calls the others. */
export const nested = (name, input) => call('exec', `text(await tools.${name}(${JSON.stringify(input)}));`);

export const patchOf = (...lines) => ['*** Begin Patch', ...lines, '*** End Patch'].join('\n');

const write = (path, content) =>
  nested('apply_patch', patchOf(`*** Add File: ${path}`, ...(content ? marked('+', content) : [])));

/** A patch replaces whole lines, so what the file has beside `old` on those lines is put around both texts. */
function edit(path, old, next) {
  if (old === '') return write(path, next);
  const text = existsSync(path) ? readFileSync(path, 'utf8') : '';
  const at = text.indexOf(old);
  const before = at === -1 ? '' : /[^\r\n]*$/.exec(text.slice(0, at))[0];
  const after = at === -1 || old.endsWith('\n') ? '' : /^[^\r\n]*/.exec(text.slice(at + old.length))[0];
  const hunk = [...marked('-', before + old + after), ...marked('+', before + next + after)];
  return nested('apply_patch', patchOf(`*** Update File: ${path}`, '@@', ...hunk));
}

const shell = (cmd) => nested('exec_command', { cmd, yield_time_ms: 30_000 });
const TODO_STATUS = { pending: 'pending', active: 'in_progress', done: 'completed' };

export const codex = {
  read: (path) => shell(`cat ${quoted(path)}`),
  edit,
  write,
  shell,
  search: (pattern, path) => shell(`grep -r ${quoted(pattern)} ${quoted(path)}`),
  mcp: (server, tool, input) => [{ tool: nested(`mcp__${server}__${tool}`.replaceAll('-', '_'), input) }],
  ask(question, labels) {
    const options = labels.map((label) => ({ label, description: 'A choice' }));
    const questions = [{ id: 'choice', header: 'Choice', question, options }];
    return [{ tool: nested('message_user__request_user_input', { questions }) }];
  },
  todos(todos) {
    const plan = todos.map(({ text, status }) => ({ step: text, status: TODO_STATUS[status] }));
    return [{ tool: nested('update_plan', { plan }) }];
  },
  plan: (plan) => [{ tool: nested('propose_plan', { plan }) }],
  delegate: (message) => [
    { tool: call('collaboration.spawn_agent', { task_name: 'errand', message, fork_turns: 'none' }) },
    { tool: call('collaboration.wait_agent', {}) },
  ],
};
