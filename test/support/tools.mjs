// Each harness's own tool calls, for the `tool` of a scripted step. Paths are absolute.
const call = (name, input) => ({ name, input });

export const tools = {
  // Claude Code edits or overwrites only a file that it has read in the conversation.
  'claude-code': {
    read: (path) => call('Read', { file_path: path }),
    edit: (path, old, next) => call('Edit', { file_path: path, old_string: old, new_string: next }),
    write: (path, content) => call('Write', { file_path: path, content }),
    shell: (command) => call('Bash', { command, description: 'Run a command' }),
  },
  opencode: {
    read: (path) => call('read', { filePath: path }),
    edit: (path, old, next) => call('edit', { filePath: path, oldString: old, newString: next }),
    write: (path, content) => call('write', { filePath: path, content }),
    shell: (command) => call('bash', { command, description: 'Run a command' }),
  },
  gemini: {
    read: (path) => call('read_file', { file_path: path }),
    edit: (path, old, next) =>
      call('replace', { file_path: path, old_string: old, new_string: next, instruction: 'Make the change' }),
    write: (path, content) => call('write_file', { file_path: path, content }),
    shell: (command) => call('run_shell_command', { command }),
  },
};
