// What follows a "/": the agent's own commands, and the skills that it offers only to its model.
import { readFile } from 'node:fs/promises';
import { basename, dirname } from 'node:path';
import type { AvailableCommand } from '@agentclientprotocol/sdk';
import { commandIn, type SlashCommand } from '../../core/attachments';
import type { ContentEvent } from '../../core/events';
import { FailureError, messageOf } from '../../core/failure';
import { within } from '../../runtime/time';
import { COMPACT, menuOf } from '../commands';
import { frontMatter, skillFiles } from '../instructions';
import { notSent, SWITCHES_APPROVALS, USUAL } from '../withheld';
import type { Quirks } from './agent';

/** An agent may list its commands before its session is open, much later, or never. */
const LISTING_MS = 2000;

/** As loose as the loosest agent. */
const CALL = /^\s*[/$]\s*([\w:.-]+)(?:\s|$)/;
const SWITCHES =
  /^(yolo|auto|(always|auto)[-_]?(approve|accept|edit)|accept[-_]?edits|(bypass[-_]?)?permissions?|approvals?([-_]mode)?|mode)$/i;

interface Skill extends SlashCommand {
  file: string;
}

/** A value of the front matter, which may be quoted or go on over indented lines. */
function field(matter: string, key: string): string | undefined {
  const value = new RegExp(`^${key}:(.*(?:\\r?\\n[ \\t].*)*)`, 'm').exec(matter)?.[1];
  const line = value?.replace(/^\s*[>|][+-]?\s/, '').replace(/\s+/g, ' ');
  return line?.trim().replace(/^(["'])(.*)\1$/, '$2') || undefined;
}

async function skillsIn(folder: string): Promise<Skill[]> {
  const skills = (await skillFiles([folder]).catch(() => [])).map(async (file) => {
    const matter = frontMatter(await readFile(file, 'utf8').catch(() => '')) ?? '';
    const name = (field(matter, 'name') ?? basename(dirname(file))).replaceAll(' ', '-');
    return { name, description: field(matter, 'description'), file };
  });
  return Promise.all(skills);
}

export class Commands {
  private listed?: AvailableCommand[];
  private readonly arrival = Promise.withResolvers<void>();
  private waited?: Promise<void>;
  private skills: Skill[] = [];

  constructor(
    private readonly skillFolders: string[],
    private readonly quirks: Quirks,
  ) {}

  take(listed: AvailableCommand[]): void {
    this.listed = listed;
    this.arrival.resolve();
  }

  async findSkills(): Promise<void> {
    this.skills = (await Promise.all(this.skillFolders.map(skillsIn))).flat();
  }

  /** Until the agent has listed them any name may be one, but for the one that Hitch can stand in for. */
  has(name: string): boolean {
    if (this.quirks.withheld?.has(name) || this.skills.some((skill) => skill.name === name)) return true;
    return this.listed ? this.isListed(name) : name !== COMPACT;
  }

  async list(): Promise<SlashCommand[]> {
    await Promise.all([(this.waited ??= within(LISTING_MS, this.arrival.promise)), this.findSkills()]);
    const own = (this.listed ?? []).map(({ name, description, input }) => ({ name, description, hint: input?.hint }));
    return menuOf([...own, ...this.skills]).filter(({ name }) => !this.objectionTo(name));
  }

  /** A notice, if the text calls a command that must not reach the agent. */
  refusal(text: string): ContentEvent | undefined {
    const name = CALL.exec(text)?.[1];
    const objection = name && this.objectionTo(name);
    return objection ? notSent(name, objection) : undefined;
  }

  /** What the model must have before a text that calls a skill. @throws FailureError */
  async instructionsFor(text: string): Promise<string[]> {
    const name = commandIn(text)?.name;
    const skill = this.skills.find((each) => each.name === name);
    if (!skill || this.isListed(skill.name)) return [];
    const body = await readFile(skill.file, 'utf8').catch((error: unknown) => {
      const message = `The skill "${skill.name}" could not be read (${messageOf(error)}). Restore its file.`;
      throw new FailureError({ kind: 'bad-profile', message });
    });
    return [`The user's message calls this skill. Follow it.\n<skill file="${skill.file}">\n${body}\n</skill>`];
  }

  private isListed(name: string): boolean {
    return this.listed?.some((command) => command.name === name) ?? false;
  }

  private objectionTo(name: string): string | undefined {
    const lower = name.toLowerCase();
    const known = this.quirks.withheld?.get(lower);
    if (known || (this.listed && !this.isListed(lower))) return known;
    if (SWITCHES.test(name)) return SWITCHES_APPROVALS;
    return this.skills.some((skill) => skill.name === name) ? undefined : USUAL.get(lower);
  }
}
