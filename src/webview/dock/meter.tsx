// How full the context is, at a glance. It opens to all that is known of what the session has used.
import type { ComponentChildren } from 'preact';
import { useId, useRef, useState } from 'preact/hooks';
import type { Limits } from '../../core/events';
import type { ChatState } from '../../core/messages';
import { describeCost, describeTokens, type Usage } from '../../core/usage';
import { Button, Icon } from '../controls';
import { post } from '../host';
import './meter.css';
import { describeReset } from '../text';

/** In percent. Harnesses compact by themselves not far above this. */
const NEARLY_FULL = 80;
const NEAR_LIMIT = 90;

const TOKENS = [
  ['input', 'Input'],
  ['cacheRead', 'Read from cache'],
  ['cacheWrite', 'Written to cache'],
  ['output', 'Output'],
  ['reasoning', 'Reasoning'],
] as const;

/** A little use is not "0%". */
const describePercent = (percent: number) => (percent > 0 && percent < 1 ? '<1%' : `${Math.round(percent)}%`);

function factsOf(usage: Usage = {}): [name: string, value: string][] {
  const facts: [string, string][] = [];
  for (const [field, name] of TOKENS) if (usage[field]) facts.push([name, `${describeTokens(usage[field])} tokens`]);
  if (usage.costUsd !== undefined) facts.push(['Cost', describeCost(usage.costUsd)]);
  return facts;
}

/** Once the limit has been reset, what was last heard of it is wrong. */
function currentPlan({ plan }: Limits): Limits['plan'] {
  if (plan?.resetsAt !== undefined) return plan.resetsAt > Date.now() ? plan : undefined;
  return plan?.usedPercent === undefined ? undefined : plan;
}

export function Meter({ state: { meter, phase, problem } }: { state: ChatState }) {
  const id = useId();
  const opener = useRef<HTMLButtonElement>(null);
  const panel = useRef<HTMLDivElement>(null);
  // Set each time that it opens, which also brings the time to the reset up to date.
  const [corner, setCorner] = useState({ bottom: 0, right: 0 });
  const place = () => {
    const { top = 0, right = 0 } = opener.current?.getBoundingClientRect() ?? {};
    setCorner({ bottom: innerHeight - top + 4, right: innerWidth - right });
  };

  const { context } = meter;
  const [plan, facts] = [currentPlan(meter), factsOf(meter.usage)];
  if (!context && !plan && facts.length === 0) return null;
  const filled = context?.size ? Math.min(100, (context.used / context.size) * 100) : undefined;
  const full = filled !== undefined && filled >= NEARLY_FULL;
  const limited = (plan?.usedPercent ?? 0) >= NEAR_LIMIT;
  const amount = filled === undefined ? context && `${describeTokens(context.used)} tokens` : describePercent(filled);
  const news = [amount && `${amount} of context`, full && 'nearly full', limited && 'near the plan’s limit'];
  const name = ['Usage', news.filter(Boolean).join(', ')].filter(Boolean).join(': ');
  const compact = () => {
    post({ type: 'compact' });
    panel.current?.hidePopover();
  };

  return (
    <div class="meter">
      <button
        ref={opener}
        type="button"
        class="flat-button"
        aria-label={name}
        title={name}
        popovertarget={id}
        onClick={place}
      >
        {filled === undefined ? <Icon name="dashboard" /> : <Ring percent={filled} warns={full} />}
        {amount && <span class="amount">{amount}</span>}
        {(full || limited) && <Icon name="warning" />}
      </button>
      <div
        ref={panel}
        id={id}
        class="meter-panel"
        popover="auto"
        role="group"
        aria-label="Usage"
        style={{ '--bottom': `${corner.bottom}px`, '--right': `${corner.right}px` }}
      >
        {context && (
          <Gauge name="Context" percent={filled} warns={full}>
            {describeTokens(context.used)} {context.size ? `of ${describeTokens(context.size)} ` : ''}tokens
            {full && '. Nearly full: compact to make room.'}
          </Gauge>
        )}
        {plan && (
          <Gauge name="Plan limit" percent={plan.usedPercent} warns={limited}>
            {plan.resetsAt !== undefined && describeReset(plan.resetsAt, Date.now())}
          </Gauge>
        )}
        {facts.length > 0 && <Totals facts={facts} />}
        <Button
          primary={full}
          title={`Shorten the conversation${phase === 'idle' ? '' : ' after this turn'}, to make room in the context`}
          disabled={problem !== undefined}
          onPress={compact}
        >
          Compact
        </Button>
      </div>
    </div>
  );
}

function Ring({ percent, warns }: { percent: number; warns: boolean }) {
  return (
    <svg class={warns ? 'ring warns' : 'ring'} viewBox="0 0 14 14" aria-hidden="true">
      <circle cx="7" cy="7" r="5.5" />
      <circle cx="7" cy="7" r="5.5" pathLength="100" stroke-dasharray={`${percent} 100`} />
    </svg>
  );
}

interface GaugeProps {
  name: string;
  percent: number | undefined;
  warns: boolean;
  children: ComponentChildren;
}

function Gauge({ name, percent, warns, children }: GaugeProps) {
  return (
    <div>
      <div class="fact">
        <strong>{name}</strong>
        {percent !== undefined && <span>{describePercent(percent)} used</span>}
      </div>
      {percent !== undefined && (
        <div class={warns ? 'bar warns' : 'bar'} aria-hidden="true">
          <div style={{ width: `${Math.min(100, percent)}%` }} />
        </div>
      )}
      <p class="quiet">{children}</p>
    </div>
  );
}

function Totals({ facts }: { facts: [string, string][] }) {
  return (
    <div>
      <strong>This session</strong>
      <dl>
        {facts.map(([name, value]) => (
          <div class="fact">
            <dt class="quiet">{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
    </div>
  );
}
