import type { ComponentChildren } from 'preact';
import type { Place } from '../../core/row-actions';
import { isEnter } from '../controls';
import { post } from '../host';
import { findPlaces } from './places';

/** Not a button, which could neither break across lines nor be selected with the text around it. */
export function PlaceLink({ place, children }: { place: Place; children: ComponentChildren }) {
  const open = () => post({ type: 'open-file', ...place });
  return (
    <span
      role="link"
      class="place"
      tabIndex={0}
      title={place.line ? `Open ${place.path} at line ${place.line}` : `Open ${place.path}`}
      onClick={() => isSelecting() || open()}
      onKeyDown={(event) => isEnter(event) && open()}
    >
      {children}
    </span>
  );
}

/** A drag that selects text ends in a click too. */
export const isSelecting = (): boolean => getSelection()?.isCollapsed === false;

/** @param show draws a stretch of the text, for a caller that has colours to add */
export function withPlaces(
  text: string,
  show: (start: number, end: number) => ComponentChildren = (start, end) => text.slice(start, end),
): ComponentChildren {
  const found = findPlaces(text);
  if (found.length === 0) return show(0, text.length);
  const parts = found.flatMap(({ start, end, place }, index) => [
    show(found[index - 1]?.end ?? 0, start),
    <PlaceLink place={place}>{show(start, end)}</PlaceLink>,
  ]);
  return [...parts, show(found.at(-1)?.end ?? 0, text.length)];
}
