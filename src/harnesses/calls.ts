// The requests to a CLI that wait for its reply.
import { FailureError } from '../core/failure';
import { writeJsonLine } from '../runtime/json-lines';
import type { RunningProcess } from '../runtime/process';

type Id = string | number;

export class Calls {
  private readonly waiting = new Map<Id, PromiseWithResolvers<unknown>>();
  private gone?: FailureError;

  constructor(private readonly process: RunningProcess) {
    void process.exited.then(({ crashed }) => {
      this.gone = new FailureError(crashed);
      for (const waiter of this.waiting.values()) waiter.reject(this.gone);
    });
  }

  /** @throws FailureError if the process goes, and Error if it refuses. */
  send(id: Id, message: object): Promise<unknown> {
    if (this.gone) return Promise.reject(this.gone);
    const waiter = Promise.withResolvers<unknown>();
    this.waiting.set(id, waiter);
    writeJsonLine(this.process, message);
    return waiter.promise;
  }

  resolve(id: Id, result: unknown): void {
    this.waiting.get(id)?.resolve(result);
    this.waiting.delete(id);
  }

  reject(id: Id, reason: string | null | undefined): void {
    this.waiting.get(id)?.reject(new Error(reason ?? 'no reason given'));
    this.waiting.delete(id);
  }
}
