// Some CLIs report a running command's output again and again: all of it at first, and only its end once it is long.
const OVERLAP = 400;

/** What a report adds to the one before. In output that repeats itself it may be too little, until the call ends. */
export function addedOutput(before: string, now: string): string {
  if (now.startsWith(before)) return now.slice(before.length);
  const end = before.slice(-OVERLAP);
  const at = now.lastIndexOf(end);
  return at === -1 ? `\n…\n${now}` : now.slice(at + end.length);
}
