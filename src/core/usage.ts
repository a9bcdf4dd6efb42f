/** A field that the harness did not report is absent, never zero. `input` leaves out the cached tokens. */
export interface Usage {
  input?: number;
  output?: number;
  reasoning?: number;
  cacheRead?: number;
  cacheWrite?: number;
  costUsd?: number;
}

const FIELDS = ['input', 'output', 'reasoning', 'cacheRead', 'cacheWrite', 'costUsd'] as const;

export function addUsage(total: Usage | undefined, more: Usage): Usage {
  const sum = { ...total };
  for (const field of FIELDS) {
    const value = more[field];
    if (value !== undefined) sum[field] = (sum[field] ?? 0) + value;
  }
  return sum;
}

export function describeTokens(count: number): string {
  if (count < 1000) return String(count);
  return count < 999_950 ? `${(count / 1000).toFixed(1)}k` : `${(count / 1e6).toFixed(1)}M`;
}

export const describeCost = (usd: number): string => (usd > 0 && usd < 0.005 ? '<$0.01' : `$${usd.toFixed(2)}`);

/** One line such as "1.2k in · 310 out · $0.04", or "" when nothing is known. */
export function describeUsage({ input, output, cacheRead, cacheWrite, costUsd }: Usage): string {
  const parts = [];
  if (input !== undefined) parts.push(`${describeTokens(input + (cacheWrite ?? 0))} in`);
  if (cacheRead) parts.push(`${describeTokens(cacheRead)} cached`);
  if (output !== undefined) parts.push(`${describeTokens(output)} out`);
  if (costUsd !== undefined) parts.push(describeCost(costUsd));
  return parts.join(' · ');
}
