// What the log says of sessions. No title and no text: an ephemeral session is logged like any other.
import type { Log } from '../core/log';
import type { Phase } from '../core/messages';
import { describeUsage } from '../core/usage';
import type { TurnResult } from './result';
import type { Session } from './session';
import type { Sessions } from './sessions';

function describe({ status, error, profile, durationMs, usage = {} }: TurnResult): string {
  const facts = [`profile "${profile}"`, durationMs !== undefined && `${durationMs} ms`, describeUsage(usage)];
  return `the turn ${status}${error ? ` (${error.kind})` : ''}: ${facts.filter(Boolean).join(' · ')}`;
}

export function logActivity(sessions: Sessions, log: Log): { dispose(): void }[] {
  const phases = new WeakMap<Session, Phase>();
  return [
    sessions.changed.on((session) => {
      if (!session || session.phase === (phases.get(session) ?? 'idle')) return;
      phases.set(session, session.phase);
      log.debug(`Session ${session.id} is ${session.phase}`);
    }),
    sessions.ended.on(({ session, result }) => {
      const why = result.error && !session.ephemeral ? `\n${result.error.message}` : '';
      log[result.error ? 'error' : 'info'](`Session ${session.id}: ${describe(result)}${why}`);
    }),
  ];
}
