import './log.css';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { Icon } from '../controls';
import { RowContent } from '../rows/row';
import { glimpsing, running } from '../store';
import { KEYS_HINT, listenForKeys } from './keys';
import { Steps } from './steps';
import type { Row } from './transcript';
import type { Viewport } from './viewport';

/** Deeper sub-agents are not indented further, or a narrow view would have no room left. */
const DEEPEST = 4;

export function Log({ viewport }: { viewport: Viewport }) {
  useLayoutEffect(() => listenForKeys(viewport), [viewport]);
  return (
    <>
      <Rows viewport={viewport} />
      <ToEnd viewport={viewport} />
    </>
  );
}

function Rows({ viewport }: { viewport: Viewport }) {
  const element = useRef<HTMLDivElement>(null);
  const revision = viewport.revision.value;
  const { rows, above, below } = useMemo(() => viewport.plan(), [viewport, revision]);
  useLayoutEffect(() => (element.current ? viewport.attach(element.current) : undefined), [viewport]);
  useLayoutEffect(() => viewport.drawn(), [viewport, revision]);

  const liveIndex = running.value ? viewport.transcript.length - 1 : -1;
  // Not live: a screen reader would read every word twice over, and every row that scrolling brings back.
  // The status line announces what matters.
  return (
    <div
      ref={element}
      class="log"
      role="log"
      inert={glimpsing.value}
      aria-label="Conversation"
      aria-description={KEYS_HINT}
      aria-live="off"
      tabIndex={0}
    >
      <div class="spacer" style={{ height: `${above}px` }} />
      <div class="rows">
        {rows.map((row) => (
          <MeasuredRow key={`${row.index}.${row.part}`} row={row} live={row.index === liveIndex} viewport={viewport} />
        ))}
      </div>
      <div class="spacer" style={{ height: `${below}px` }} />
    </div>
  );
}

function MeasuredRow({ row, live, viewport }: { row: Row; live: boolean; viewport: Viewport }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => (element.current ? viewport.watch(element.current) : undefined), [viewport]);

  const { item, index, part, open, depth, steps, markdown } = row;
  // The same element again tells Preact to leave the row alone.
  return useMemo(
    () => (
      <div
        ref={element}
        class={depth > 0 ? 'row nested' : 'row'}
        style={{ '--depth': Math.min(depth, DEEPEST) }}
        data-kind={steps ? 'steps' : item.kind}
        data-index={index}
        data-part={part}
      >
        {steps ? (
          <Steps call={item} {...steps} onToggle={() => viewport.toggleSteps(index)} />
        ) : (
          <RowContent row={row} live={live} viewport={viewport} />
        )}
      </div>
    ),
    [markdown?.block ?? item, open, live, steps?.last, steps?.open],
  );
}

function ToEnd({ viewport }: { viewport: Viewport }) {
  if (!viewport.awayFromEnd.value) return null;
  return (
    <button
      type="button"
      class="to-end"
      aria-label="Scroll to end"
      title="Scroll to end"
      onClick={() => viewport.toEnd()}
    >
      <Icon name="arrow-down" />
    </button>
  );
}
