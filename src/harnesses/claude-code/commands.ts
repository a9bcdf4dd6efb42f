// Which of Claude Code's commands the "/" menu offers.
import type { SlashCommand } from '../../core/attachments';
import { menuOf } from '../commands';
import { PLUGIN } from './setup';
import type { Command } from './wire';

/**
 * Named one by one, since most of its own change its settings, model or permissions behind Hitch's back, or need its
 * screen, a worktree or the cloud. Its review runs in a sub-agent that cannot ask, and so gets no diff.
 */
const BUILT_IN = new Set([
  ...['compact', 'context', 'usage', 'recap', 'goal', 'loop'],
  ...['init', 'simplify', 'verify', 'run', 'claude-api', 'dataviz'],
]);

export function offered(commands: Command[]): SlashCommand[] {
  return menuOf(
    commands
      .filter(({ name, builtin }) => !builtin || BUILT_IN.has(name))
      .map(({ name, aliases, description, menuDescription, argumentHint }) => ({
        // That a profile's skills come as a plugin is of no concern to the user.
        name: aliases.find((alias) => name === `${PLUGIN}:${alias}`) ?? name,
        description: menuDescription ?? description?.replace(`(${PLUGIN}) `, ''),
        hint: argumentHint,
      })),
  );
}
