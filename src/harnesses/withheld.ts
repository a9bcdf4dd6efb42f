// Commands that would change an agent behind Hitch's back, so that the chat would show what is no longer so.
import { commandIn } from '../core/attachments';
import type { ContentEvent, Event } from '../core/events';

/** Names of commands, each with words that follow "because". */
export type Withheld = ReadonlyMap<string, string>;

export const SWITCHES_APPROVALS = 'it would decide approvals in place of the mode. Choose a mode in the chat instead';
export const CHANGES_SETUP = "it would change the agent's setup behind the profile. Use Edit Profiles instead";
export const NEEDS_TERMINAL = "it is made for the agent's own screen. Run the CLI in a terminal for it";

export const withhold = (names: string[], objection: string) => names.map((name) => [name, objection] as const);

/** What these names do in any agent that has them. */
export const USUAL: Withheld = new Map([
  ...withhold(['clear', 'new', 'reset'], 'the agent would forget what the chat still shows. Use New Session instead'),
  ['resume', 'the agent would leave the conversation that the chat shows. Use Open Session instead'],
  ['rewind', 'the agent would forget what the chat still shows. Use Rewind instead'],
  ['model', 'the chat would go on showing the old model. Use Choose Model instead'],
  ['effort', 'the chat would go on showing the old effort. Use Choose Effort instead'],
]);

export const notSent = (name: string, objection: string): ContentEvent => ({
  type: 'notice',
  level: 'warning',
  text: `Hitch did not send /${name}, because ${objection}.`,
});

/** The notice for a text that calls one of these commands. */
export function refusalOf(text: string, withheld: Withheld): ContentEvent | undefined {
  const name = commandIn(text)?.name ?? '';
  const objection = withheld.get(name);
  return objection ? notSent(name, objection) : undefined;
}

/** The whole turn of a prompt that is not sent. */
export const turnOf = (...events: Event[]): Event[] => [
  { type: 'turn-start' },
  ...events,
  { type: 'turn-end', status: 'completed' },
];
