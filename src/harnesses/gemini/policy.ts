// Which tools the agent has and which of them ask, as a policy file.
import type { ResolvedProfile } from '../../core/profile';

type Rule = Record<string, string | number | string[]>;

/** They go after the user's own rules, so that what the user forbids stays forbidden. */
const ASKING: Rule[] = [
  // Without a pattern, the CLI lets through the commands that it takes to be harmless.
  { toolName: 'run_shell_command', argsPattern: '.', modes: ['default'], decision: 'ask_user', priority: 0 },
  {
    toolName: [
      'write_todos',
      'enter_plan_mode',
      'activate_skill',
      'list_background_processes',
      'read_background_output',
    ],
    modes: ['default'],
    decision: 'allow',
    priority: 0,
  },
];

const NO_WEB: Rule[] = [{ toolName: ['web_fetch', 'google_web_search'], decision: 'deny', priority: 950 }];

const NO_BUILTIN: Rule[] = [
  { toolName: '*', mcpName: '*', decision: 'ask_user', priority: 991 },
  { toolName: '*', decision: 'deny', priority: 990 },
];

export function policy({ tools }: ResolvedProfile): string {
  const rules = [...ASKING, ...(tools?.web === false ? NO_WEB : []), ...(tools?.builtin === false ? NO_BUILTIN : [])];
  // These values read the same in TOML as in JSON.
  const lines = (rule: Rule) => Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}\n`);
  return rules.map((rule) => `[[rule]]\n${lines(rule).join('')}`).join('\n');
}
