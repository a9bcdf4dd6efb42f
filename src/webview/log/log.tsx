import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import { Icon } from '../controls';
import { RowContent } from '../rows/row';
import { running } from '../store';
import type { Row } from './transcript';
import type { Viewport } from './viewport';

export function Log({ viewport }: { viewport: Viewport }) {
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
    <div ref={element} class="log" role="log" aria-label="Conversation" aria-live="off" tabIndex={0}>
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

  const { item, index, part, open, markdown } = row;
  // The same element again tells Preact to leave the row alone.
  return useMemo(
    () => (
      <div
        ref={element}
        class={'nested' in item && item.nested ? 'row nested' : 'row'}
        data-kind={item.kind}
        data-index={index}
        data-part={part}
      >
        <RowContent row={row} live={live} viewport={viewport} />
      </div>
    ),
    [markdown?.block ?? item, open, live],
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
