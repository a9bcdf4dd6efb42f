// Slash commands, and compaction on request, in the same terms for every harness.
import { commandIn, type SlashCommand } from '../core/attachments';
import type { ContentEvent } from '../core/events';

export const COMPACT = 'compact';

export const COMPACTED: ContentEvent = {
  type: 'notice',
  level: 'info',
  text: 'The conversation so far was summarised to free the context.',
};

export const takesNoFocus = (harness: string): ContentEvent => ({
  type: 'notice',
  level: 'warning',
  text: `${harness} takes no instructions for a summary, so the words after /${COMPACT} were left out.`,
});

interface Listed {
  name: string;
  description?: string | null;
  hint?: string | null;
}

/** Those that can be typed after a "/", and of two with one name the first. */
export function menuOf(commands: Iterable<Listed>): SlashCommand[] {
  const menu = new Map<string, SlashCommand>();
  for (const { name, description, hint } of commands) {
    if (menu.has(name) || commandIn(`/${name}`)?.name !== name) continue;
    menu.set(name, { name, ...(description && { description }), ...(hint && { hint }) });
  }
  return [...menu.values()];
}
