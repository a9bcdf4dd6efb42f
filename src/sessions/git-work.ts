// Tells the user what an agent's git commands have done to its copy that the list of changes would not make plain.
import { plural } from '../core/plural';
import { within } from '../runtime/time';
import type { TurnOptions } from './turn-options';

const LOOK_MS = 3000;

/** After a turn's last snapshot. Never rejects. */
export async function warnOfGitWork({ copy, changes, journal }: TurnOptions, turn: string): Promise<void> {
  if (!copy) return;
  const looking = Promise.all([copy.sideWork(), changes.list({ turns: [turn] })]).catch(() => undefined);
  const [names = [], files = []] = (await within(LOOK_MS, looking)) ?? [];
  const unknown = files.filter((file) => file.unknown).length;
  const warnings = [
    names.length > 0 &&
      `The copy's history holds work that is not in its files: ${names.join(', ')}. Keep does not apply that. Ask the agent to bring it back.`,
    unknown > 0 &&
      `Git or you changed ${plural(unknown, 'file')} in the copy during this turn. After a stash or a checkout, Keep would take your own work out of your files, so look at what is marked "author unknown".`,
  ];
  for (const text of warnings) {
    if (!text || journal.transcript.items.some((item) => item.kind === 'notice' && item.text === text)) continue;
    journal.add({ type: 'notice', level: 'warning', text });
  }
}
