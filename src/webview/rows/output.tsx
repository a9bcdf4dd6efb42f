// A tool's output in its colours: all that the chat has of it, or its last lines.
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';
import type { ToolItem } from '../../core/items';
import '../styles/output.css';
import { withPlaces } from '../markdown/place-link';
import { screenOf, type Line, type Look } from './terminal';
import { partsOf } from './words';

const LAST_LINES = 5;
/** More than fits on one line of the widest page. */
const LINE_LENGTH = 300;

function paint(text: string, look: Look | undefined): ComponentChildren {
  if (!look) return text;
  const { ink, paper, decorations } = look;
  const names = [paper ? 'paper' : ink ? 'ink' : 'plain', ...decorations].map((name) => `ansi-${name}`);
  return (
    <span class={names.join(' ')} style={{ '--colour': paper ?? ink }}>
      {text}
    </span>
  );
}

function showLine({ text, looks }: Line): ComponentChildren {
  return withPlaces(text, (start, end) => {
    const runs = [];
    for (let from = start, to = start + 1; to <= end; to++) {
      if (to < end && looks[to] === looks[from]) continue;
      runs.push(paint(text.slice(from, to), looks[from]));
      from = to;
    }
    return runs;
  });
}

const showLines = (lines: Line[]) => lines.map((line, index) => [index > 0 && '\n', showLine(line)]);

export function Pane({ name, follows, children }: { name: string; follows?: boolean; children: ComponentChildren }) {
  const box = useRef<HTMLPreElement>(null);
  const atEnd = useRef(follows);
  useLayoutEffect(() => {
    if (atEnd.current && box.current) box.current.scrollTop = box.current.scrollHeight;
  });
  const scrolled = ({ scrollHeight, scrollTop, clientHeight }: HTMLElement) => {
    atEnd.current = follows && scrollHeight - scrollTop - clientHeight < 4;
  };
  return (
    <div class="pane">
      <div class="pane-name" aria-hidden="true">
        {name}
      </div>
      <pre ref={box} role="group" aria-label={name} tabIndex={0} onScroll={(event) => scrolled(event.currentTarget)}>
        {children}
      </pre>
    </div>
  );
}

export function Output({ item }: { item: ToolItem }) {
  const running = item.status === 'running';
  const [start = [], end] = useMemo(() => partsOf(item).map(screenOf), [item.output, item.tail]);
  if (start.length === 0 && !end) return <span class="quiet">{running ? 'No output yet' : 'No output'}</span>;
  return (
    <Pane name="Output" follows={running}>
      {showLines(start)}
      {end && (
        <span class="gap" data-no-find>
          The middle is left out here
        </span>
      )}
      {end && showLines(end)}
    </Pane>
  );
}

/** Its lines do not wrap and it never gets shorter, so that output which is redrawn does not shake the page. */
export function LastLines({ item }: { item: ToolItem }) {
  const lines = screenOf(partsOf(item).at(-1) ?? '').slice(-LAST_LINES);
  const height = useRef(0);
  height.current = Math.max(height.current, lines.length);
  if (height.current === 0) return null;
  return (
    <pre class="last-lines" role="group" aria-label="Last lines" style={{ height: `${height.current}lh` }}>
      {lines.map(({ text, looks }) => (
        <div>{showLine({ text: text.slice(0, LINE_LENGTH), looks })}</div>
      ))}
    </pre>
  );
}
