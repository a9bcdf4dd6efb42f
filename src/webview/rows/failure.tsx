// Why a turn failed, and the ways to go on from there.
import { isLimit, type Failure } from '../../core/failure';
import { describeLimitEnd, describeTime } from '../../core/wording';
import { useTimeLeft } from '../clock';
import { singleClick } from '../controls';
import { Problem } from '../problem';
import { act, dropRestored } from '../dock/draft';
import { post } from '../host';
import { countingDown } from '../store';
import { partsOfFailure } from '../text';

/** `current`: it is the last turn's, and nothing runs. */
export function TurnFailure({ error, current }: { error: Failure; current: boolean }) {
  const { fixes = [], resetsAt } = error;
  const { message, output } = partsOfFailure(error);
  const primary = fixes.length === 0;
  const over = useTimeLeft(resetsAt ?? Infinity) <= 0;
  const detail = (
    <>
      {output && (
        <pre class="last-output" role="group" aria-label="Last output" tabIndex={0}>
          {output}
        </pre>
      )}
      {resetsAt !== undefined && <p>{describeLimitEnd(resetsAt)}</p>}
    </>
  );
  return (
    <Problem level="error" message={message} detail={detail} fixes={current ? fixes : undefined}>
      {current && (isLimit(error) ? <PastLimit {...{ error, over, primary }} /> : <Retry primary={primary} />)}
    </Problem>
  );
}

/** A prompt that got no answer came back to the composer, and is now sent from here. */
const again = (type: 'retry' | 'retry-at-reset') => () => {
  dropRestored();
  act({ type });
};

export function Retry({ primary }: { primary?: boolean }) {
  return <Action label="Retry" title="Run this turn again" primary={primary} onPress={again('retry')} />;
}

function PastLimit({ error, over, primary }: { error: Failure; over: boolean; primary: boolean }) {
  const { kind, resetsAt } = error;
  // No wait brings back spent credit.
  const resets = !over && (kind !== 'out-of-credit' || resetsAt !== undefined);
  const when =
    resetsAt === undefined ? 'after a pause, since the limit’s end is not known' : `at ${describeTime(resetsAt)}`;
  // The countdown has its own buttons for trying again.
  const waits = countingDown.value;
  return (
    <>
      <Action
        label="Continue with..."
        title="Choose another profile to go on with this turn"
        primary={primary}
        onPress={() => post({ type: 'continue-with' })}
      />
      {!waits && resets && (
        <Action label="Retry at reset" title={`Run this turn again ${when}`} onPress={again('retry-at-reset')} />
      )}
      {!waits && <Retry />}
    </>
  );
}

interface ActionProps {
  label: string;
  title: string;
  primary?: boolean;
  onPress: () => void;
}

function Action({ label, title, primary, onPress }: ActionProps) {
  return (
    <button type="button" class={primary ? 'button primary' : 'button'} title={title} onClick={singleClick(onPress)}>
      {label}
    </button>
  );
}
