// Sets up a new race.
import { useEffect, useRef, useState } from 'preact/hooks';
import type { FormState, RacePlan } from '../../core/board';
import { ENTRIES } from '../../core/standings';
import { Button, Icon, IconButton, isEnter, Link } from '../controls';
import { post, savedPlan, savePlan } from './host';

function initialOf({ initial, profiles }: FormState): RacePlan {
  const plan = (!initial.prompt && savedPlan()) || initial;
  return { ...plan, profiles: plan.profiles.filter((each) => profiles.some(({ name }) => name === each)) };
}

export function Form({ form, problem }: { form: FormState; problem?: string }) {
  const [plan, setPlan] = useState(() => initialOf(form));
  const box = useRef<HTMLTextAreaElement>(null);
  useEffect(() => box.current?.focus(), []);
  const change = (part: Partial<RacePlan>) => {
    savePlan({ ...plan, ...part });
    setPlan({ ...plan, ...part });
  };
  const count = plan.profiles.length;
  const lacking = !plan.prompt.trim()
    ? 'Describe the task.'
    : count < ENTRIES.least && `Choose ${ENTRIES.least} to ${ENTRIES.most} entries.`;
  const start = () => lacking || post({ type: 'start', plan });
  const others = form.suggestions.filter((command) => command !== plan.verify);

  return (
    <section
      class="form"
      aria-label="New race"
      onKeyDown={(event) => isEnter(event) && (event.ctrlKey || event.metaKey) && start()}
    >
      <h1>Race agents</h1>
      <p class="quiet">
        Each agent gets the same task in a private copy of your files, as they are now. Yours change only when you apply
        an entry.
      </p>
      <label class="field">
        <span>Task</span>
        <textarea
          ref={box}
          value={plan.prompt}
          onInput={({ currentTarget }) => change({ prompt: currentTarget.value })}
        />
      </label>

      <fieldset class="field">
        <legend>Agents</legend>
        {form.profiles.length === 0 && <p class="quiet">No agent was found. Install one in the Harnesses view.</p>}
        <ul class="choices">
          {form.profiles.map((profile) => (
            <Choice
              key={profile.name}
              {...profile}
              chosen={plan.profiles}
              onChange={(profiles) => change({ profiles })}
            />
          ))}
        </ul>
      </fieldset>

      <div class="field">
        <label for="verify">Verify command</label>
        <input
          id="verify"
          type="text"
          class="code"
          placeholder="None: entries are ranked by the size of their change"
          value={plan.verify}
          onInput={({ currentTarget }) => change({ verify: currentTarget.value })}
        />
        <p class="hint inline">
          Runs in each copy, without asking. Entries that pass rank first.
          {others.map((command) => (
            <Link onClick={() => change({ verify: command })}>Use {command}</Link>
          ))}
        </p>
      </div>

      <div class="side-by-side">
        <label class="field">
          <span>Judge for ties</span>
          <select value={plan.judge} onChange={({ currentTarget }) => change({ judge: currentTarget.value })}>
            <option value="">None</option>
            {form.profiles.map(({ name, problem }) => !problem && <option value={name}>{name}</option>)}
          </select>
        </label>
        <label class="field">
          <span>At once</span>
          <select value={plan.atOnce} onChange={({ currentTarget }) => change({ atOnce: Number(currentTarget.value) })}>
            {Array.from({ length: ENTRIES.most }, (_, at) => (
              <option value={at + 1}>{at + 1}</option>
            ))}
          </select>
        </label>
      </div>

      <div role="alert">
        {problem && (
          <p class="inline bad">
            <Icon name="error" /> {problem}
          </p>
        )}
      </div>
      <p class="inline">
        <Button primary disabled={Boolean(lacking)} onPress={start}>
          Start Race
        </Button>
        <span class="quiet">{lacking || `Each of the ${count} entries spends its own tokens.`}</span>
      </p>
    </section>
  );
}

type ChoiceProps = FormState['profiles'][number] & { chosen: string[]; onChange: (chosen: string[]) => void };

function Choice({ name, detail, problem, chosen, onChange }: ChoiceProps) {
  const times = chosen.filter((each) => each === name).length;
  const full = chosen.length >= ENTRIES.most;
  const add = () => onChange([...chosen, name]);
  return (
    <li>
      <label class="inline">
        <input
          type="checkbox"
          aria-label={name}
          checked={times > 0}
          disabled={times === 0 && (full || problem !== undefined)}
          onChange={() => (times > 0 ? onChange(chosen.filter((each) => each !== name)) : add())}
        />
        <span>{name}</span>
        <span class="quiet label" title={problem ?? detail}>
          {problem ?? detail}
        </span>
      </label>
      {times > 0 && (
        <span class="times">
          <IconButton
            icon="remove"
            name={`One ${name} fewer`}
            onClick={() => onChange(chosen.toSpliced(chosen.lastIndexOf(name), 1))}
          />
          <span aria-live="polite">{times}×</span>
          <IconButton icon="add" name={`One ${name} more`} disabled={full} onClick={add} />
        </span>
      )}
    </li>
  );
}
