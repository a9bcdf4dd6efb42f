// Why a turn failed, and the ways to go on from there.
import { isLimit, type Failure } from '../../core/failure';
import { describeLimitEnd, describeTime } from '../../core/wording';
import { useTimeLeft } from '../clock';
import { Button } from '../controls';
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
  return (
    <Button title="Run this turn again" primary={primary} onPress={again('retry')}>
      Retry
    </Button>
  );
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
      <Button
        title="Choose another profile to go on with this turn"
        primary={primary}
        onPress={() => post({ type: 'continue-with' })}
      >
        Continue with...
      </Button>
      {!waits && resets && (
        <Button title={`Run this turn again ${when}`} onPress={again('retry-at-reset')}>
          Retry at reset
        </Button>
      )}
      {!waits && <Retry />}
    </>
  );
}
