// What the user asks of an agent from the editor, the Explorer and Source Control.
import type { Parts } from '../parts';

export const actions: Record<string, (parts: Parts, ...args: unknown[]) => unknown> = {};

/** Providers and listeners that the actions need. */
export function registerActions(_parts: Parts): void {}
