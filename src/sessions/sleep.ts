// A turn's sleep, when its agent has asked to wait. It holds no folder, runs no clock and has its container paused.
import { setTimeout as delay } from 'node:timers/promises';
import type { Message } from '../core/attachments';
import type { Shared } from './leg';
import type { Happened, Wait } from './team/teamwork';
import type { Request } from './turn-options';

const LOOK_MS = 250;
const LOOKS_PER_FETCH = 8;
/** Each costs tokens, and nobody may be watching. */
const MAX_WAKES = 100;

export class Sleep {
  private wakes = 0;
  private asleep = false;
  private message: Message | undefined;

  constructor(private readonly shared: Shared) {}

  /** The user's message ends the wait. False if there is none to end. */
  wake(message: Message): boolean {
    if (!this.asleep || this.message) return false;
    this.message = message;
    this.shared.journal.add({ type: 'steer', text: message.text, attachments: message.attachments });
    return true;
  }

  /** Resolves to what the agent is woken with, or to nothing if its turn is over. Never rejects. */
  async run(wait: Wait, signal: AbortSignal): Promise<Request | undefined> {
    const { files, place, journal, tools, enter } = this.shared;
    const notice = (level: 'info' | 'warning', text: string) => journal.add({ type: 'notice', level, text });
    if (++this.wakes > MAX_WAKES) return void notice('warning', `Hitch ended the turn after ${MAX_WAKES} waits.`);
    await place.sync();
    await files.suspend();
    let happened = await wait.look();
    if (!happened) {
      await place.site?.link?.setPaused(true);
      [this.asleep, this.message] = [true, undefined];
      enter('sleeping');
      happened = await this.watch(wait, signal);
      this.asleep = false;
      await place.site?.link?.setPaused(false);
    }
    if (tools.team) tools.team.wanted = undefined;
    const { message } = this;
    this.message = undefined;
    if (signal.aborted) return undefined;
    enter('starting');
    const { told = '', shown = '' } = happened ?? {};
    if (message) return { message, told: [`The user's message has ended your wait. ${told}`.trim()] };
    notice('info', `Waited for ${wait.what}. ${shown}`.trim());
    return { message: { text: `Your wait is over. ${told}` } };
  }

  private async watch(wait: Wait, signal: AbortSignal): Promise<Happened | undefined> {
    for (let looks = 1; !signal.aborted && !this.message; looks++) {
      if (wait.files.length > 0 && looks % LOOKS_PER_FETCH === 0) await this.shared.place.sync(wait.files);
      const happened = await wait.look();
      if (happened) return happened;
      await delay(LOOK_MS, undefined, { signal }).catch(() => undefined);
    }
    return undefined;
  }
}
