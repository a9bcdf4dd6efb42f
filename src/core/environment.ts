// Where a profile's agent runs.
import * as z from 'zod';

/** It becomes an argument of the engine, and must not pass for an option. */
const word = z.string().regex(/^[^\s-]\S*$/, 'must be one word that does not start with "-"');

export const environmentSchema = z.discriminatedUnion(
  'kind',
  [
    z.strictObject({ kind: z.literal('local') }),
    z.strictObject({
      kind: z.literal('container'),
      image: word.optional().describe('Start a container from this image, with the folder mounted.'),
      container: word.optional().describe('Use this running container.'),
      engine: z.enum(['docker', 'podman']).optional().describe('By default the first of the two that works.'),
      memory: z
        .string()
        .regex(/^\d+[bkmg]?$/i, 'must be a size such as "512m" or "4g"')
        .optional()
        .describe('With "image". By default "4g".'),
      cpus: z.number().min(0.01).optional().describe('With "image". By default 2.'),
      network: word.optional().describe('With "image": "none", "host" or a network\'s name. By default the engine\'s.'),
    }),
    z.strictObject({
      kind: z.literal('ssh'),
      host: word.describe('A host name, or an alias of your ssh config.'),
      port: z.int().min(1).max(65_535).optional(),
      user: word.optional(),
      keyPath: z.string().min(1).optional().describe('A private key. By default your config and your agent decide.'),
    }),
    z.strictObject({ kind: z.literal('user'), user: word.describe('A local account that sudo lets you become.') }),
  ],
  { error: 'must be "local", "container", "ssh" or "user"' },
);

export type Environment = z.infer<typeof environmentSchema>;
export type FarEnvironment = Exclude<Environment, { kind: 'local' }>;

/** Nothing if the agent runs here, as the user. */
export const farOf = ({ environment }: { environment?: Environment }): FarEnvironment | undefined =>
  environment?.kind === 'local' ? undefined : environment;

/** What no single field shows. */
export function environmentProblem(environment: Environment | undefined): string | undefined {
  if (environment?.kind !== 'container') return undefined;
  if (!environment.image === !environment.container)
    return '"environment" must have either an "image" or a "container"';
  const limit = (['memory', 'cpus', 'network'] as const).find((field) => environment[field] !== undefined);
  return environment.container && limit && `"environment.${limit}" cannot be changed for a container that exists`;
}

/** Such as "the host build-1". */
export function describeEnvironment(environment: FarEnvironment): string {
  if (environment.kind === 'ssh') return `the host ${environment.host}`;
  if (environment.kind === 'user') return `the account ${environment.user}`;
  return environment.image ? `the container of ${environment.image}` : `the container ${environment.container}`;
}

/** Such as "on the host build-1". */
export const whereIs = (environment: FarEnvironment): string =>
  `${environment.kind === 'ssh' ? 'on' : 'in'} ${describeEnvironment(environment)}`;
