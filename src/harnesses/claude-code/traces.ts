// What the CLI keeps of a conversation even when it is told not to store it: plans, to-dos and long results.
import { existsSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { Event } from '../../core/events';
import { isInside } from '../../runtime/paths';
import type { Launch } from '../harness';
import { removeAll } from '../scratch';
import { configFolder } from './environment';

const UUID = /^[\da-f-]{36}$/;

export class Traces {
  private readonly folder: string;
  private readonly threads = new Set<string>();
  private readonly plans = new Set<string>();

  constructor(private readonly launch: Launch) {
    this.folder = configFolder(launch);
  }

  follow(event: Event): void {
    if (event.type === 'thread' && UUID.test(event.id)) this.threads.add(event.id);
    if (event.type !== 'tool-start' || event.call.kind !== 'edit') return;
    // A plan that is there already belongs to another conversation.
    const isNewPlan = (file: string) => isInside(join(this.folder, 'plans'), file) && !existsSync(file);
    for (const file of event.call.paths ?? []) if (isNewPlan(file)) this.plans.add(file);
  }

  /** Call once the process has gone. */
  async remove(): Promise<void> {
    const projects = await readdir(join(this.folder, 'projects')).catch(() => []);
    const parents = ['tasks', 'session-env', 'file-history', ...projects.map((name) => join('projects', name))];
    const own = [...this.threads].flatMap((id) => parents.map((parent) => join(this.folder, parent, id)));
    await removeAll([...this.plans, ...own], this.launch.log);
  }
}
