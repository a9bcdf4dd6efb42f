// One race, while it runs and afterwards.
import type { RaceAction, RaceView } from '../../core/board';
import { plural } from '../../core/plural';
import { isOver } from '../../core/standings';
import { describeCost } from '../../core/usage';
import { Button, Icon } from '../controls';
import { EntryCard } from './entry';
import { figuresOf } from './figures';
import { post } from './host';

function statusOf({ stage, copied, entries, judge }: RaceView): { icon: string; text: string } {
  const winner = entries.find(({ won }) => won);
  const done = `${entries.filter(isOver).length} of ${entries.length} done`;
  switch (stage) {
    case 'copying':
      return { icon: 'loading', text: `Making a copy for each entry: ${plural(copied, 'file')}` };
    case 'running':
      return { icon: 'loading', text: done };
    case 'judging':
      return { icon: 'loading', text: `${judge?.profile} is judging the tie, without the names` };
    case 'elsewhere':
      return { icon: 'window', text: `Running in another window: ${done}` };
    case 'ended':
      return winner ? { icon: 'star-full', text: `${winner.name} won` } : { icon: 'circle-slash', text: 'No winner' };
  }
}

function Action({ action, children }: { action: RaceAction; children: string }) {
  return (
    <Button key={action} onPress={() => post({ type: 'race', action })}>
      {children}
    </Button>
  );
}

export function Race({ race }: { race: RaceView }) {
  const { prompt, verify, judge, stage, entries } = race;
  const figures = figuresOf(entries);
  const { icon, text } = statusOf(race);
  const ended = stage === 'ended';
  const cost = judge?.costUsd === undefined ? '' : ` (${describeCost(judge.costUsd)})`;
  return (
    <section class="race" aria-label="Race">
      <header>
        <h1 class="inline" aria-live="polite">
          <Icon name={icon} /> {text}
        </h1>
        <div class="actions">
          {!ended && stage !== 'elsewhere' && <Action action="stop">Stop Race</Action>}
          {ended && <Action action="again">Race Again</Action>}
          {ended && <Action action="export">Export JSON</Action>}
          {ended && entries.some(({ phase }) => phase) && <Action action="discard">Remove Copies</Action>}
        </div>
      </header>
      <p class="task" tabIndex={0} role="group" aria-label="Task">
        {prompt}
      </p>
      <p class="hint">
        {verify
          ? ['Checked with ', <code>{verify.command}</code>, `, with up to ${plural(verify.repairs, 'repair')}.`]
          : 'No check.'}
        {judge && !judge.problem && ` ${judge.profile} judges ties${cost}.`}
      </p>
      {judge?.problem && (
        <p class="inline warn">
          <Icon name="warning" /> {judge.profile} could not judge the tie: {judge.problem}
        </p>
      )}
      <ol class="entries" aria-label="Entries">
        {entries.map((entry, at) => (
          <EntryCard key={entry.session} entry={entry} figures={figures[at] ?? []} race={race} />
        ))}
      </ol>
    </section>
  );
}
