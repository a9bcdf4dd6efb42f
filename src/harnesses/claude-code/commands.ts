// Which of Claude Code's commands the "/" menu offers, and which must not reach it.
import type { SlashCommand } from '../../core/attachments';
import { menuOf } from '../commands';
import { CHANGES_SETUP, NEEDS_TERMINAL, SWITCHES_APPROVALS, USUAL, withhold, type Withheld } from '../withheld';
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

/** Not offered, but sent if typed: they only report, or work through the model and so through the mode. */
const TOLERATED = new Set([
  ...['code-review', 'security-review', 'deep-research', 'insights', 'team-onboarding', 'list-agents', 'reload-skills'],
  ...['doctor', 'debug', 'update-config', 'run-skill-generator', 'workflow-authoring', 'plugin-authoring'],
]);

const OBJECTIONS: Withheld = new Map([
  ...USUAL,
  ...withhold(['config', 'autocompact', 'output-style', 'fast', 'mcp', 'reload-plugins'], CHANGES_SETUP),
  ...withhold(['auto-mode-setup', 'fewer-permission-prompts'], SWITCHES_APPROVALS),
  ['rename', 'the chat would keep its old name. Use Rename Session instead'],
]);

/** All other built-in ones, so also those of a later version. A command of the user's goes before another name. */
export function withheld(commands: Command[]): Withheld {
  const taken = new Set(commands.map(({ name }) => name));
  return new Map(
    commands
      .filter(({ name, builtin }) => builtin && !BUILT_IN.has(name) && !TOLERATED.has(name))
      .flatMap(({ name, aliases }) =>
        withhold([name, ...aliases.filter((alias) => !taken.has(alias))], OBJECTIONS.get(name) ?? NEEDS_TERMINAL),
      ),
  );
}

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
