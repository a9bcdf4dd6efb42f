// opencode's commands and skills are templates of prompts. Hitch fills them in itself: opencode would run each
// !`command` and attach each @file unasked, also those in the arguments.
import { commandIn, type SlashCommand } from '../../core/attachments';
import { menuOf } from '../commands';
import type { Server } from './server';
import { commandsSchema, type Command } from './wire';

const PLACEHOLDER = /\$(ARGUMENTS|[1-9]\d*)/g;
const NOT_RUN = 'The shell commands written as !`command` above have not been run. Run those whose output you need.';

/** As in opencode, the highest number takes all the remaining words. */
function filled(template: string, args: string): string {
  const names = [...template.matchAll(PLACEHOLDER)].map(([, name]) => name);
  if (names.length === 0) return `${template}\n\n${args}`;
  const words = [...args.matchAll(/"([^"]*)"|'([^']*)'|\S+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
  const last = Math.max(...names.map((name) => Number(name) || 0));
  return template.replace(PLACEHOLDER, (_, name: string) => {
    const place = Number(name);
    return place ? words.slice(place - 1, place === last ? undefined : place).join(' ') : args;
  });
}

export class Commands {
  private constructor(private readonly known: Command[]) {}

  static async of(server: Server): Promise<Commands> {
    return new Commands(commandsSchema.parse(await server.get('/command')));
  }

  list(): SlashCommand[] {
    return menuOf(this.known);
  }

  find(name: string): Command | undefined {
    return this.known.find((command) => command.name === name);
  }

  /** The prompt that a command stands for, and the agent that it names. */
  expand(text: string): { text: string; agent?: string } | undefined {
    const called = commandIn(text);
    const command = called && this.find(called.name);
    if (!command) return undefined;
    const { template, source, agent } = command;
    // In a skill, "$1" is more likely a price or part of a script.
    const prompt = (source === 'skill' ? `${template}\n\n${called.args}` : filled(template, called.args)).trim();
    return { text: /!`[^`]+`/.test(template) ? `${prompt}\n\n${NOT_RUN}` : prompt, agent: agent ?? undefined };
  }
}
