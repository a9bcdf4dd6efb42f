// What the extension host and the race board say to each other. The host owns all state but the unsent form.
import type { Phase } from './messages';
import type { Entry, RaceRecord } from './race';
import type { Tally } from './standings';

/** What a new race is started with. */
export interface RacePlan {
  prompt: string;
  /** One may repeat. */
  profiles: string[];
  /** "" for no check. By default that of the setting. */
  verify?: string;
  /** "" for none. */
  judge?: string;
  atOnce: number;
}

export interface FormState {
  initial: RacePlan;
  profiles: { name: string; detail: string; problem?: string }[];
  suggestions: string[];
}

/** `phase` is its session's, and absent once that is deleted. `pending`: how many of its files wait for review. */
export type EntryView = Entry & { phase?: Phase; pending: number };

/** `elsewhere`: another window runs it. */
export type RaceStage = 'copying' | 'running' | 'judging' | 'elsewhere' | 'ended';

export interface RaceView extends Pick<RaceRecord, 'id' | 'prompt' | 'verify' | 'judge' | 'startedAt'> {
  stage: RaceStage;
  /** While `copying`: how many files so far. */
  copied: number;
  /** Best first. */
  entries: EntryView[];
}

/** With neither a form nor a race, the host is still looking for agents. */
export interface BoardState {
  form?: FormState;
  race?: RaceView;
  /** Why the form could not be started. */
  problem?: string;
  tallies: Tally[];
  /** Newest first. */
  races: { id: string; title: string; outcome: string }[];
}

export type EntryAction = 'diff' | 'open' | 'apply' | 'unapply' | 'stop';
export type RaceAction = 'stop' | 'export' | 'again' | 'discard';

export type BoardRequest =
  | { type: 'ready' }
  | { type: 'start'; plan: RacePlan }
  | { type: 'show'; id: string }
  | { type: 'race'; action: RaceAction }
  | { type: 'entry'; action: EntryAction; session: string }
  | { type: 'compare'; sessions: [string, string] };
