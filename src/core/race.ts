// A race as it is stored and exported. Users keep these: add to them, and never change what a field means.
import * as z from 'zod';

export const RACE_FORMAT = { format: 'hitch-race', version: 1 } as const;

const count = z.number().optional();

const entrySchema = z.looseObject({
  /** The profile's name, with a number if it runs more than once. */
  name: z.string(),
  session: z.string(),
  /** As it stood in the settings when the race began. A secret is only named. */
  profile: z.looseObject({ name: z.string(), harness: z.string(), model: z.string().optional() }),
  /** `waiting`: for its place among those that run at once. `interrupted`: its window went away. */
  state: z.enum(['waiting', 'running', 'completed', 'failed', 'stopped', 'interrupted']),
  error: z.object({ kind: z.string(), message: z.string() }).optional(),
  verdict: z.enum(['passed', 'failed', 'timeout', 'unstartable']).optional(),
  repairs: count,
  files: z.number(),
  added: z.number(),
  removed: z.number(),
  /** The tests, and the files that say how tests run, which it changed or removed. */
  testsTouched: z.array(z.string()),
  /** Without the waits for the user. Absent if it never began. */
  durationMs: count,
  /** Tool calls. */
  steps: z.number(),
  usage: z
    .object({ input: count, output: count, reasoning: count, cacheRead: count, cacheWrite: count, costUsd: count })
    .optional(),
  /** Its place among those that it was level with, from 1. */
  judged: z.object({ place: z.number(), reason: z.string() }).optional(),
  /** These three are set when the race ends. `rank` counts from 1. */
  rank: count,
  why: z.string().optional(),
  won: z.boolean().optional(),
  applied: z.boolean().optional(),
});

export const raceSchema = z.looseObject({
  format: z.literal(RACE_FORMAT.format),
  version: z.literal(RACE_FORMAT.version),
  id: z.string(),
  prompt: z.string(),
  folders: z.array(z.string()),
  /** Absent without a check. */
  verify: z.object({ command: z.string(), repairs: z.number(), timeoutSeconds: z.number() }).optional(),
  judge: z.looseObject({ profile: z.string(), problem: z.string().optional(), costUsd: count }).optional(),
  startedAt: z.number(),
  endedAt: count,
  /** The process that runs it, until it ends. */
  pid: count,
  entries: z.array(entrySchema),
});

export type Entry = z.infer<typeof entrySchema>;
export type RaceRecord = z.infer<typeof raceSchema>;
