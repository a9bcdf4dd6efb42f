import type { ChatState } from '../core/messages';
import { Icon, Link, singleClick } from './controls';
import { post } from './host';
import { ALT, MAC } from './keys';

type Agents = NonNullable<ChatState['agents']>;

export function Welcome({ agents, profile, problem, copy }: ChatState) {
  return (
    <section class="welcome" aria-label="Welcome">
      <Icon name="comment-discussion" />
      <h1>Any agent, one review</h1>
      {profile && !problem ? (
        <p>
          Describe a task for <strong>{profile}</strong>. The buttons under the message box choose the agent, its model,
          and what it may do without asking.
        </p>
      ) : (
        <p>Hitch runs the coding agents that are installed on your machine.</p>
      )}
      {agents && <AgentList agents={agents} />}
      {!agents && !problem && (
        <p class="looking">
          <Icon name="loading" /> Looking for agents…
        </p>
      )}
      {copy ? (
        <p>
          The agent works in a private copy, made with your first prompt. <strong>Keep</strong> applies its edits to
          your files.
        </p>
      ) : (
        <p>
          Edits show up in <strong>Changes</strong>, where you keep or undo them. Or{' '}
          <span class="unbroken">
            <Link onClick={() => post({ type: 'copy-action', what: 'new' })}>work in a private copy</Link>,
          </span>{' '}
          or{' '}
          <span class="unbroken">
            <Link onClick={() => post({ type: 'copy-action', what: 'race' })}>race several agents</Link>.
          </span>
        </p>
      )}
      <p class="quiet">
        Type @ for files and / for commands. {MAC ? '⌘F' : 'Ctrl+F'} finds, and {ALT}+↑ goes back by prompt.
      </p>
    </section>
  );
}

function AgentList({ agents }: { agents: Agents }) {
  return (
    <ul class="agents" aria-label="Agents">
      {agents.map(({ harness, name, installed }) => (
        <li key={harness} class={installed ? 'installed' : undefined}>
          <Icon name={installed ? 'pass' : 'circle-large'} />
          <span class="agent-name">{name}</span>
          {installed ? (
            <span class="quiet">Installed</span>
          ) : (
            <button
              type="button"
              class="link"
              aria-label={`Install ${name}`}
              onClick={singleClick(() => post({ type: 'fix', fix: { action: 'install', harness } }))}
            >
              Install
            </button>
          )}
        </li>
      ))}
    </ul>
  );
}
