// The editor's tools for agents.
import type { Tool } from '../../tools/tool';

export function editorTools(): Tool[] {
  return [];
}
