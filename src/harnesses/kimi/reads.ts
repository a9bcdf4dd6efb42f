// The approvals that Kimi would not ask for: reads outside the workspace, and the web.
import { existsSync } from 'node:fs';
import path from 'node:path';
import type { Action } from '../../core/events';
import { expandHome } from '../../runtime/environment';
import type { OpenTurn, Turns } from '../acp/agent';
import { asText } from '../acp/tools';
import type { Launch } from '../harness';
import { isInAny } from '../reading';
import { STOPPED } from '../words';
import type { Watcher } from './watcher';
import { argumentsSchema, type HookCall } from './wire';

/** How long a request waits for the record of a sub-agent's call, which gives it its row. */
export const ROW_MS = 300;

/** What Kimi reads by itself, also above the workspace, by the same request as a file that the model wants. */
const OWN_SETUP = /[\\/](agents\.md$|\.git$|\.(agents|kimi-code)[\\/](skills|agents)[\\/])/i;

const WEB: Record<string, string> = { FetchURL: 'Fetch', WebSearch: 'Search the web' };

/** Each method gives words for the model, if the call must not go on. */
export class Reads {
  /** One call may read its file more than once. */
  private readonly allowed = new WeakMap<OpenTurn, Set<string>>();

  /** @param readable what may be read unasked */
  constructor(
    private readonly launch: Launch,
    private readonly readable: string[],
    private readonly watcher: Watcher,
    private readonly turns: Turns,
  ) {}

  async ofFile(file: string): Promise<string | undefined> {
    if (isInAny(this.readable, file) || OWN_SETUP.test(file) || !existsSync(file)) return undefined;
    return this.watcher.holding(async () => {
      const turn = this.turns.wake();
      await this.watcher.until(() => turn.readOf(file) ?? turn.editOf(file), ROW_MS);
      const toolCallId = turn.readOf(file);
      // An edit asks when it writes.
      if (!toolCallId && turn.editOf(file)) return undefined;
      const allowed = this.allowed.get(turn) ?? new Set();
      const key = `${toolCallId} ${file}`;
      if (allowed.has(key)) return undefined;
      const refusal = await ask(turn, { kind: 'read', paths: [file] }, toolCallId);
      if (refusal === undefined) this.allowed.set(turn, allowed.add(key));
      return refusal;
    });
  }

  async ofCall(call: HookCall, withdrawn: AbortSignal): Promise<string | undefined> {
    const action = this.actionOf(call);
    if (!action) return undefined;
    return this.watcher.holding(async () => {
      const turn = this.turns.wake();
      // A sub-agent's call is recorded, and so gets its row, only after the hook.
      const id = () => this.watcher.mainCallId(call.tool_call_id);
      const hasRow = await this.watcher.until(() => turn.callOf(id())?.name === call.tool_name, ROW_MS);
      return ask(turn, action, hasRow ? id() : undefined, withdrawn);
    });
  }

  private actionOf({ tool_name: name, tool_input: input }: HookCall): Action | undefined {
    const args = argumentsSchema.parse(input);
    const web = WEB[name];
    if (web) return { kind: 'other', title: `${web} ${args.url ?? args.query ?? ''}`.trim(), detail: asText(input) };
    const { folders, env } = this.launch;
    const file = path.resolve(folders[0], expandHome(args.path ?? '.', env));
    return isInAny(this.readable, file) ? undefined : { kind: 'read', paths: [file] };
  }
}

async function ask(turn: OpenTurn, action: Action, toolCallId?: string, withdrawn?: AbortSignal) {
  const decision = await turn.approve(action, toolCallId, withdrawn);
  return decision?.allow ? undefined : (decision?.reason ?? STOPPED);
}
