// When a limit ends, by what the provider has said.

const UNITS = { d: 86_400_000, h: 3_600_000, ms: 1, m: 60_000, s: 1000 };
const PART = String.raw`(\d+(?:\.\d+)?) ?(d(?:ays?)?|h(?:ours?|rs?)?|ms|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])`;
const WAIT = new RegExp(String.raw`\b(?:try again|retry|resets?) (?:in|after) ~?((?:${PART},? ?(?:and )?)+)`, 'i');
/** In the error's body, where a harness passes that on. */
const RESETS_AT = /"resets_at": ?(\d{10})\b/;

function millisecondsOf([, amount, unit = '']: RegExpExecArray): number {
  const [, length = 0] = Object.entries(UNITS).find(([start]) => unit.toLowerCase().startsWith(start)) ?? [];
  return Number(amount) * length;
}

/** For words such as "Please try again in 1m30s". Epoch milliseconds. */
export function resetTimeIn(words: string): number | undefined {
  const at = RESETS_AT.exec(words)?.[1];
  if (at) return Number(at) * 1000;
  const parts = [...(WAIT.exec(words)?.[1] ?? '').matchAll(new RegExp(PART, 'gi'))];
  if (parts.length === 0) return undefined;
  return Math.ceil(parts.reduce((time, part) => time + millisecondsOf(part), Date.now()));
}

/** For a response's headers, named in lower case. Epoch milliseconds. */
export function resetTimeOf(headers: Record<string, string | undefined>): number | undefined {
  const { 'retry-after-ms': milliseconds, 'retry-after': after = '' } = headers;
  const wait = Number(milliseconds) || Number(after) * 1000;
  if (Number.isNaN(wait)) return Date.parse(after) || undefined;
  return wait > 0 ? Math.ceil(Date.now() + wait) : undefined;
}
