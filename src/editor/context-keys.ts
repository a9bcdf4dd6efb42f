import { commands } from 'vscode';

const sent = new Map<string, string>();

/** Sets a key for `when` clauses. A repeat is left out, since the chat's messages would queue behind it. */
export function setContext(key: string, value: unknown): void {
  const text = JSON.stringify(value);
  if (sent.get(key) === text) return;
  sent.set(key, text);
  void commands.executeCommand('setContext', key, value);
}
