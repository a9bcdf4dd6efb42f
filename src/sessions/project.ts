// The settings that a trusted workspace may give for one of its folders.
import * as z from 'zod';
import { FailureError, type Fix } from '../core/failure';
import { describeIssues } from '../core/profile';

/** The settings hitch.verify and hitch.isolation for one of the user's folders, as written. */
export type ProjectSource = (folder: string) => { verify?: unknown; isolation?: unknown };

/** These two are the source of the settings' JSON schemas too. */
export const verifySchema = z.strictObject({
  command: z
    .string()
    .trim()
    .default('')
    .describe('A shell line, such as "npm test". Exit code 0 means that the work is good.'),
  repairs: z.int().min(0).default(2).describe('How often a failure goes back to the agent.'),
  timeoutSeconds: z.number().min(0).default(600).describe('End the command after this long. 0: never.'),
});

export const isolationSchema = z.strictObject({
  include: z
    .array(z.string().min(1))
    .default([])
    .describe('Ignored files to bring along, such as ".env". Patterns are those of .gitignore.'),
  dependencies: z
    .enum(['copy', 'link', 'skip'])
    .default('copy')
    .describe(
      'For ignored folders named node_modules, vendor, Pods or deps. With "link", a write to them reaches your own. Use "skip" if "setup" installs them.',
    ),
  setup: z.string().trim().default('').describe('A shell line to run once in each new copy, such as "npm ci".'),
});

export type Verify = z.infer<typeof verifySchema>;

function parse<T>(setting: string, schema: z.ZodType<T>, written: unknown, fix: Fix): T {
  const result = schema.safeParse(written ?? {});
  if (result.success) return result.data;
  const message = `The setting ${setting} is wrong: ${describeIssues(result.error)}. Correct it, then try again.`;
  throw new FailureError({ kind: 'bad-setting', message, fixes: [fix] });
}

/** @throws FailureError */
export const verifyOf = (source: ProjectSource, folder: string): Verify =>
  parse('hitch.verify', verifySchema, source(folder).verify, { action: 'edit-verify' });

/** @throws FailureError */
export const isolationOf = (source: ProjectSource, folder: string) =>
  parse('hitch.isolation', isolationSchema, source(folder).isolation, { action: 'edit-isolation' });
