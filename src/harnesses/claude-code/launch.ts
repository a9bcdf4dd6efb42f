// Profile -> arguments and environment.
import { join, sep } from 'node:path';
import type { ResolvedProfile } from '../../core/profile';
import { userHome, type Env } from '../../runtime/environment';
import { hasProvider } from '../credentials';
import type { Launch } from '../harness';
import { tempEnv, type ScratchLaunch } from '../scratch';
import { loginEnv, providerEnv } from './environment';
import type { Setup } from './setup';

export const ID = 'claude-code';
export const NAME = 'Claude Code';

const WEB_TOOLS = ['WebFetch', 'WebSearch'];

function settings({ profile, env }: Launch, passedOn: string[]): object {
  const isPrivate = profile.home !== 'user';
  // A project's instructions include those of its parent folders, and one of them is often the user's home.
  const unread = [...passedOn, ...(isPrivate ? [join(userHome(env), '.claude', '**')] : [])];
  return {
    // The agent may enter planning by itself, and a classifier would then approve commands in Hitch's place.
    useAutoModeDuringPlan: false,
    // A command in its sandbox can still write to the workspace.
    sandbox: { autoAllowBashIfSandboxed: false },
    permissions: {
      disableAutoMode: 'disable',
      // Manual mode alone lets through what the CLI takes to be read-only, and what a skill or a setting allows.
      ask: [
        ...['Bash', 'PowerShell', 'Monitor', 'Edit', 'Write', 'NotebookEdit', 'mcp__*'],
        ...(isPrivate && !profile.projectConfig ? [] : WEB_TOOLS),
      ],
      // A worktree writes to the user's .git, and moves the work out of the review's sight.
      deny: [
        ...['EnterWorktree', 'ExitWorktree', 'Agent(isolation:worktree)'],
        ...(profile.tools?.web === false ? WEB_TOOLS : []),
      ],
    },
    claudeMdExcludes: unread.map((file) => file.split(sep).join('/')),
  };
}

function toolArgs({ tools, skills = [] }: ResolvedProfile): string[] {
  return tools?.builtin === false ? [`--tools=${skills.length > 0 ? 'Skill' : ''}`] : [];
}

export function commandLine(
  launch: ScratchLaunch,
  { prompts, passedOn, skillsPlugin }: Setup,
): { args: string[]; env: Env } {
  const { profile, folders, resume, forkAt, scratch } = launch;
  // This variable would go before every effort that Hitch sets.
  const { CLAUDE_CODE_EFFORT_LEVEL: effort, ...base } = hasProvider(profile) ? providerEnv(launch) : loginEnv(launch);
  // With "=", no value can be taken for an option.
  const args = [
    ...launch.command.slice(1),
    '--print',
    '--verbose',
    '--input-format=stream-json',
    '--output-format=stream-json',
    '--include-partial-messages',
    '--forward-subagent-text',
    '--thinking-display=summarized',
    '--permission-prompt-tool=stdio',
    '--permission-mode=manual',
    `--settings=${JSON.stringify(settings(launch, passedOn))}`,
    // "user" alone leaves out the repository's hooks, MCP servers and variables, but also its CLAUDE.md. Adding the
    // working directory like any other folder brings that back.
    `--setting-sources=${profile.projectConfig ? 'user,project,local' : 'user'}`,
    ...folders.map((folder) => `--add-dir=${folder}`),
    ...toolArgs(profile),
    ...(skillsPlugin ? [`--plugin-dir=${skillsPlugin}`] : []),
    // A conversation would otherwise keep the system prompt that it began with, whatever the profile says by now.
    ...(prompts.systemPrompt || prompts.appendSystemPrompt ? ['--system-prompt-snapshot=off'] : []),
    ...(profile.model ? [`--model=${profile.model}`] : []),
    ...(effort ? [`--effort=${effort}`] : []),
    ...(scratch ? ['--no-session-persistence'] : []),
    ...(resume ? [`--resume=${resume}`] : []),
    ...(resume && forkAt ? ['--fork-session', `--resume-session-at=${forkAt}`] : []),
  ];
  const env = {
    CLAUDE_CODE_ENABLE_TODO_TOOLS: '1',
    // The connectors of a claude.ai login are part of the user's own setup.
    ...(profile.home !== 'user' && { ENABLE_CLAUDEAI_MCP_SERVERS: 'false' }),
    ...base,
    ...(scratch && { ...tempEnv(scratch), CLAUDE_CODE_TMPDIR: scratch, CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1' }),
    CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
    CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS: '1',
  };
  return { args, env };
}
