// One entry of a race: where it stands and why, its figures, and what can be done with it.
import type { EntryAction, EntryView, RaceView } from '../../core/board';
import { describeVerdict } from '../../core/check';
import { isOver } from '../../core/standings';
import { Button, Icon } from '../controls';
import type { Figure } from './figures';
import { post } from './host';

const MAX_NAMED = 4;

type Status = [icon: string, text: string, tone?: 'good' | 'bad' | 'warn'];

const RUNNING: Partial<Record<NonNullable<EntryView['phase']>, Status>> = {
  copying: ['loading', 'Setting up its copy'],
  starting: ['loading', 'Starting'],
  checking: ['loading', 'Being checked'],
  waiting: ['bell-dot', 'Needs your answer', 'warn'],
  sleeping: ['watch', 'Waiting'],
  stopping: ['loading', 'Stopping'],
};

function statusOf({ state, phase = 'idle', verdict, repairs = 0, files }: EntryView): Status {
  if (state === 'waiting') return ['watch', 'Waiting'];
  if (state === 'running') return RUNNING[phase] ?? ['loading', 'Working'];
  if (state === 'failed') return ['error', 'Failed', 'bad'];
  if (state !== 'completed') return ['stop-circle', state === 'stopped' ? 'Stopped' : 'Interrupted'];
  if (files === 0) return ['circle-slash', 'No changes'];
  if (!verdict) return ['check', 'Done'];
  const text = describeVerdict({ verdict, repairs });
  return verdict === 'passed'
    ? ['pass', text, 'good']
    : verdict === 'failed'
      ? ['error', text, 'bad']
      : ['warning', text, 'warn'];
}

function Figures({ figures }: { figures: Figure[] }) {
  return (
    <dl class="figures">
      {figures.map(({ name, text, share }) => (
        <div>
          <dt>{name}</dt>
          <dd class={share === undefined ? 'quiet' : undefined}>
            {text}
            <span class="bar" aria-hidden="true">
              {share !== undefined && <span style={{ width: `${share * 100}%` }} />}
            </span>
          </dd>
        </div>
      ))}
    </dl>
  );
}

function Actions({ entry, race }: { entry: EntryView; race: RaceView }) {
  const { session, name, phase, pending, applied, won } = entry;
  const over = isOver(entry);
  const asks = phase === 'waiting';
  const rivals = race.entries.filter((other) => other !== entry && other.phase && other.files > 0);
  const button = (action: EntryAction, label: string, title: string, primary = false) => (
    <Button key={action} primary={primary} title={title} onPress={() => post({ type: 'entry', action, session })}>
      {label}
    </Button>
  );
  if (!phase) return <p class="hint">Its session and its copy have been removed.</p>;
  return (
    <div class="actions">
      {over &&
        pending > 0 &&
        button('apply', 'Apply', 'Merge its changes into your files', won && race.stage === 'ended')}
      {applied && button('unapply', 'Undo Apply', 'Take its changes out of your files')}
      {pending > 0 && button('diff', 'Open Diff', 'Review its changes against your files')}
      {entry.state !== 'waiting' &&
        button('open', asks ? 'Answer' : over ? 'Continue' : 'Watch', 'Open its session in the chat', asks)}
      {!over && race.stage !== 'elsewhere' && button('stop', 'Stop', 'Stop this entry. The others go on')}
      {over && entry.files > 0 && rivals.length > 0 && (
        <select
          aria-label={`Compare ${name} with`}
          onChange={({ currentTarget }) => {
            post({ type: 'compare', sessions: [session, currentTarget.value] });
            currentTarget.value = '';
          }}
        >
          <option value="" hidden>
            Compare with…
          </option>
          {rivals.map((other) => (
            <option value={other.session}>{other.name}</option>
          ))}
        </select>
      )}
    </div>
  );
}

export function EntryCard({ entry, figures, race }: { entry: EntryView; figures: Figure[]; race: RaceView }) {
  const { name, profile, rank, why, judged, error, testsTouched, applied } = entry;
  const [icon, text, tone = ''] = statusOf(entry);
  const more = testsTouched.length - MAX_NAMED;
  return (
    <li class={entry.won && race.stage === 'ended' ? 'entry won' : 'entry'} aria-label={name}>
      <header>
        <h2 class="inline">
          <span class="rank" title={rank === undefined ? undefined : `Place ${rank}`}>
            {rank ?? '·'}
          </span>
          {name}
          <span class="quiet label">
            {[profile.harness !== profile.name && profile.harness, profile.model].filter(Boolean).join(' · ')}
          </span>
          {applied && <span class="badge">Applied</span>}
        </h2>
        <span class={`state inline ${tone}`}>
          <Icon name={icon} /> {text}
        </span>
      </header>
      {why && <p class="why">{why}</p>}
      {error && <p class="hint detail">{error.message}</p>}
      {judged && (
        <p class="inline quiet">
          <Icon name="law" /> The judge: {judged.reason}
        </p>
      )}
      {testsTouched.length > 0 && (
        <p class="inline warn flag">
          <Icon name="warning" /> Changed or removed tests: {testsTouched.slice(0, MAX_NAMED).join(', ')}
          {more > 0 && ` and ${more} more`}
        </p>
      )}
      <Figures figures={figures} />
      <Actions entry={entry} race={race} />
    </li>
  );
}
