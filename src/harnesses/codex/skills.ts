// Codex lists no slash commands, so its skills stand in.
import { commandIn, type SlashCommand } from '../../core/attachments';
import { menuOf } from '../commands';
import type { Rpc } from './rpc';
import { skillsReply, type Skill } from './wire';

/** Sets up Codex's own screen. */
const UNLISTED = 'create-statusline';

export class Skills {
  private known: Skill[] = [];
  /** The paths of those that the thread has been told to leave out. */
  hidden: string[] = [];

  constructor(private readonly rpc: Rpc) {}

  async list(): Promise<SlashCommand[]> {
    const listed = skillsReply.safeParse(await this.rpc.attempt('skills/list', {})).data?.data;
    const isOn = ({ enabled, path }: Skill) => enabled && !this.hidden.includes(path);
    this.known = listed?.flatMap(({ skills }) => skills.filter(isOn)) ?? this.known;
    return menuOf(this.known.filter(({ name }) => name !== UNLISTED));
  }

  find(name: string): Skill | undefined {
    return this.known.find((skill) => skill.name === name);
  }

  /** The input that runs the skill which a prompt calls, as Codex's own interface would send it. */
  inputFor(text: string): object[] | undefined {
    const called = commandIn(text);
    const skill = called && this.find(called.name);
    if (!skill) return undefined;
    return [
      { type: 'text', text: `$${text.slice(1)}` },
      { type: 'skill', name: skill.name, path: skill.path },
    ];
  }
}
