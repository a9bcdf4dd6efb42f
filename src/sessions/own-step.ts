// What Hitch itself does in a turn, such as a check, is shown like one of the agent's commands.
import { randomUUID } from 'node:crypto';
import type { ToolStatus } from '../core/events';
import type { ShellResult } from '../runtime/shell';
import type { Content } from './content';
import type { Line, Site } from './site';

export class OwnStep {
  private readonly id = randomUUID();

  constructor(
    private readonly content: Content,
    title: string,
    subject?: string,
  ) {
    content.add({ type: 'tool-start', id: this.id, call: { kind: 'command', title, subject, fromHitch: true } });
  }

  print(delta: string): void {
    this.content.add({ type: 'tool-output', id: this.id, delta });
  }

  end(status: ToolStatus, exitCode?: number): void {
    this.content.add({ type: 'tool-end', id: this.id, status, exitCode });
  }
}

/** Runs a line of the user's settings, with its output live in the chat. @throws FailureError if the link is lost */
export async function runShown(
  site: Site,
  content: Content,
  { title, onOutput, ...line }: Omit<Line, 'name' | 'onOutput'> & { title: string; onOutput?: (text: string) => void },
  signal: AbortSignal,
): Promise<ShellResult> {
  const step = new OwnStep(content, title, line.line);
  const show = (text: string) => {
    step.print(text);
    onOutput?.(text);
  };
  const result = await site.run({ ...line, name: `"${title}"`, onOutput: show }, signal);
  step.end(result.end === 'stopped' ? 'cancelled' : result.code === 0 ? 'completed' : 'failed', result.code);
  return result;
}
