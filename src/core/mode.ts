export const MODES = ['ask', 'edit', 'plan', 'auto'] as const;
export type Mode = (typeof MODES)[number];

const BY_STRICTNESS: readonly Mode[] = ['plan', 'ask', 'edit', 'auto'];

export const stricter = (a: Mode, b: Mode): Mode => (BY_STRICTNESS.indexOf(a) <= BY_STRICTNESS.indexOf(b) ? a : b);

export const MODE_TEXT: Record<Mode, { label: string; detail: string }> = {
  ask: { label: 'Ask', detail: 'Asks before each edit, with a diff, and before each command' },
  edit: { label: 'Edit', detail: 'Edits run and you review them afterwards; asks before each command' },
  plan: { label: 'Plan', detail: 'Edits are refused; asks before each command' },
  auto: { label: 'Auto', detail: 'Edits and commands run without asking' },
};
