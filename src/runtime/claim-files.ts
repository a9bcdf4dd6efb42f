// The names of the files behind claims. Apart from lock.ts, so that activation can look at them without its library.
import { existsSync, readdirSync } from 'node:fs';

export const CLAIM = '.claim';

/** Also true for the claim of a window that was killed. */
export const seemsClaimed = (claims: string): boolean =>
  existsSync(claims) && readdirSync(claims).some((name) => name.endsWith(`${CLAIM}.lock`));
