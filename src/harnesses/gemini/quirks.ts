// Where Gemini CLI departs from the protocol, for one process.
import { join } from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import type { Action } from '../../core/events';
import { FailureError } from '../../core/failure';
import { userHome } from '../../runtime/environment';
import { isInside, realPath, relativePath } from '../../runtime/paths';
import type { Quirks } from '../acp/agent';
import { wordsOf } from '../acp/failures';
import type { Launch } from '../harness';
import { keyPays, signInPays } from '../payer';
import { providerFailure } from '../provider-failure';
import { Amendment } from './amend';
import { forgetChat, openChat } from './chats';
import { NAME, type Prepared } from './launch';
import { Prompts } from './prompts';
import { actionOf, viewOf } from './tools';
import { Translator } from './translate';

/** Google answers a wrong key with 400, and the CLI has no status for a missing one. */
const BAD_KEY = /API key (not valid|expired)|Could not load the default credentials/i;

const WITHHELD = new Map([
  ['init', 'it would only write an empty GEMINI.md, whatever the mode. Ask the agent to write that file instead'],
  ['restore', 'it would overwrite files, whatever the mode. Use Rewind instead'],
  ['extensions', "it installs and runs code unasked, for every profile. Use the CLI's own command in a terminal"],
]);

/** The CLI offers these skills to its model only. */
function skillFolders({ profile, folders: [cwd], env }: Launch, config: string): string[] {
  const project = [join(cwd, '.agents'), join(cwd, '.gemini')];
  const shared = profile.home === 'user' ? [join(userHome(env), '.agents')] : [];
  return [...project, ...shared, config].map((folder) => join(folder, 'skills'));
}

function payerNotices({ login: { payer }, keyVariable }: Prepared['auth']): Quirks['notices'] {
  if (!payer || !keyVariable) return [];
  return [{ level: 'info', text: (payer === 'key' ? keyPays : signInPays)(NAME, keyVariable) }];
}

export function quirks(launch: Launch, { auth, config, preface }: Prepared): Quirks {
  const { profile, folders, env } = launch;
  const amendment = new Amendment();
  let translator: Translator | undefined;
  let prompts: Prompts | undefined;
  let thread: string | undefined;

  const isPlan = (file: string) =>
    /^tmp\/[^/]+\/([^/]+\/)?plans\/.+\.md$/.test(relativePath(realPath(config), realPath(file)));
  const isWrittenByHitch = (file: string) =>
    isInside(folders[0], file) && !isInside(join(userHome(env), '.gemini'), file);
  const action = (call: ToolCallUpdate, standard: Action) => actionOf(call, standard, isWrittenByHitch);

  return {
    notices: payerNotices(auth),
    bareErrors: true,
    plainMode: 'default',
    login: () => auth.login,
    withheld: WITHHELD,
    skillFolders: skillFolders(launch, config),
    tool: (call, standard) => viewOf(call, standard, isPlan),
    action,

    async forget() {
      if (thread) await forgetChat(config, folders[0], thread);
    },

    async open(_standard, _rpc, resume) {
      const opened = await openChat(launch, config, resume);
      if (!opened) {
        const message = `${NAME} would not open a conversation. Its log says why.`;
        throw new FailureError({ kind: 'crashed', message, fixes: [{ action: 'show-log' }] });
      }
      thread = opened.chat.id;
      translator = new Translator(opened.chat, profile);
      prompts = new Prompts(opened.chat, translator, preface);
      return opened.opening;
    },

    prompt: (blocks, send, turn) => prompts?.send(blocks, send, turn) ?? send(blocks),

    failure(error, standard) {
      const message = wordsOf(error);
      const said = { name: NAME, profile, canSignIn: true, message };
      if (BAD_KEY.test(message)) return providerFailure({ ...said, status: 401 });
      // The CLI says 500 for any error whose status it has lost. A real one it would have tried again.
      return error.code === 500 && !translator?.retrying ? providerFailure(said) : standard;
    },

    // It never starts a turn by itself, so all else is a replay.
    updates({ update }, turns) {
      const turn = turns.running();
      if (update.sessionUpdate === 'tool_call_update') amendment.beforeEnd(update.toolCallId);
      return turn && translator ? translator.translate(update, turn) : [];
    },

    permission(request, standard, turn) {
      const asked = action(request.call, { kind: 'other', title: '' });
      return asked.kind === 'edit' && asked.amendable ? amendment.ask(request, asked, turn) : standard(request);
    },

    async write({ path }, standard) {
      amendment.beforeWrite(path);
      await standard();
    },
  };
}
