import { useEffect, useState } from 'preact/hooks';

/** A longer delay overflows, and the timer fires at once. */
const LONGEST_DELAY = 2 ** 31 - 1;

/** The milliseconds until `at`. Draws the component again when that comes, and at each `step` before it. */
export function useTimeLeft(at: number, step = LONGEST_DELAY): number {
  const [, redraw] = useState({});
  const left = at - Date.now();
  useEffect(() => {
    const timer = left > 0 ? setTimeout(() => redraw({}), left % step || step) : undefined;
    return () => clearTimeout(timer);
  });
  return left;
}
