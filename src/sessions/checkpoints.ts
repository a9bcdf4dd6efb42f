// Snapshots during a turn, so that changes show as tools finish. However many finish, scanning takes a small share of the time.
import { messageOf } from '../core/failure';
import type { Log } from '../core/log';

const MIN_PAUSE_MS = 150;
const PAUSE_PER_SCAN = 4;

export class Checkpoints {
  private timer: NodeJS.Timeout | undefined;
  private running: Promise<void> | undefined;
  private wanted = false;
  private stopped = false;
  private pause = MIN_PAUSE_MS;

  constructor(
    private readonly checkpoint: () => Promise<void>,
    private readonly log: Log,
    private readonly onTaken: () => void,
  ) {}

  request(): void {
    this.wanted = true;
    if (this.stopped || this.running) return;
    this.timer ??= setTimeout(() => void (this.running = this.take()), this.pause);
  }

  async stop(): Promise<void> {
    this.stopped = true;
    clearTimeout(this.timer);
    await this.running;
  }

  private async take(): Promise<void> {
    [this.timer, this.wanted] = [undefined, false];
    try {
      const start = performance.now();
      await this.checkpoint();
      this.pause = Math.max(MIN_PAUSE_MS, (performance.now() - start) * PAUSE_PER_SCAN);
      this.onTaken();
    } catch (error) {
      this.log.warn(`A snapshot during the turn failed: ${messageOf(error)}`);
    }
    this.running = undefined;
    if (this.wanted) this.request();
  }
}
