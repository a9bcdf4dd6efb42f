// What crosses the link for an agent that runs in an environment. Its adapter runs there too, so these are Hitch's own
// events and calls, and no harness's.
import type { Action, Event } from '../../core/events';
import type { ResolvedProfile } from '../../core/profile';
import type { Relayed } from '../../runtime/environments/relay';
import type { Connection, Launch } from '../harness';

export type Start = Pick<Launch, 'folders' | 'resume' | 'forkAt' | 'ephemeral'> & {
  id: string;
  profile: ResolvedProfile;
};

/** A function cannot travel, so an edit comes with its result for the file as it is there. No `after`: unknown. */
export interface FarEdit {
  path: string;
  before?: string | null;
  after?: string | null;
}

export type FarAction = Exclude<Action, { kind: 'edit' }> | { kind: 'edit'; edits: FarEdit[]; amendable?: boolean };
export type FarEvent =
  Exclude<Event, { type: 'approval' }> | { type: 'approval'; id: string; toolId?: string; action: FarAction };

export const OPTIONAL = ['contextSize', 'isCommand', 'commands', 'steer', 'compact'] as const;

export type Method = Exclude<keyof Connection, 'resumed' | 'forgetful' | 'close'>;

export type Note =
  | { is: 'started'; resumed: boolean; forgetful?: boolean; has: string[] }
  | { is: 'event'; event: FarEvent }
  | { is: 'request'; number: number; request: Relayed }
  | { is: 'request-gone'; number: number };
