import { FailureError } from '../core/failure';
import type { RunningProcess } from '../runtime/process';
import { within } from '../runtime/time';

/** When a process dies, its pipes and sockets break a moment before its exit is known. */
const EXIT_GRACE_MS = 500;

/** Waits for a harness's handshake. If that fails, the process exits or the signal fires, ends it and throws. */
export async function whileStarting<T>(child: RunningProcess, signal: AbortSignal, handshake: Promise<T>): Promise<T> {
  const cutShort = Promise.withResolvers<never>();
  const abort = () => cutShort.reject(signal.reason);
  signal.addEventListener('abort', abort);
  if (signal.aborted) abort();
  void child.exited.then(({ crashed }) => cutShort.reject(new FailureError(crashed)));
  try {
    return await Promise.race([handshake, cutShort.promise]);
  } catch (error) {
    const exit = error instanceof FailureError ? undefined : await within(EXIT_GRACE_MS, child.exited);
    await child.stop();
    throw exit ? new FailureError(exit.crashed) : error;
  } finally {
    signal.removeEventListener('abort', abort);
  }
}
