// The editor's tools for agents.
import type { Tool } from '../../tools/tool';

export function editorTools(_owner?: object): Tool[] {
  return [];
}
