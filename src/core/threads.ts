// Which harness knows how much of a conversation. Each step gives a new value, so a checkpoint can keep the old one.
import type { Parked, Thread, Threads } from './journal';

const of = (thread: Thread | undefined, parked: Parked[]): Threads => ({
  thread,
  ...(parked.length > 0 && { parked }),
});

const without = ({ parked = [] }: Threads, profile: string) => parked.filter((each) => each.profile !== profile);

export const adopted = (threads: Threads, thread: Thread): Threads => of(thread, without(threads, thread.profile));

/** The conversation goes on with `profile`. Another's thread is kept for its return. */
export function leftFor(threads: Threads, profile: string, missing: Pick<Parked, 'seen' | 'turn'>): Threads {
  const { thread } = threads;
  if (!thread || thread.profile === profile) return threads;
  return of(undefined, [...without(threads, thread.profile), { ...thread, ...missing }]);
}

/** For going back to this state. The threads have gone on since, so only those that name a point are of use. */
export function forked({ thread, parked = [] }: Threads): Threads {
  const fork = <T extends Thread>(each: T | undefined) => (each?.at === undefined ? [] : [{ ...each, fork: true }]);
  return of(fork(thread)[0], parked.flatMap(fork));
}
