// The content of one turn: opencode's wire -> events. The server is this conversation's alone, so any other session
// on it is a sub-agent.
import type { ContentEvent, Todo, ToolStatus } from '../../core/events';
import { deniedEnd, type Declined } from '../amend';
import { COMPACTED } from '../commands';
import type { Launch } from '../harness';
import { addedOutput } from '../live-output';
import { CUT_OFF } from '../words';
import { retryOf } from './failures';
import type { KnownModel } from './models';
import { outputOf, toolCall } from './tools';
import type { Part, PermissionRequest, Step, ToolPart, WireEvent } from './wire';

/** These show as a to-do list and a question, not as rows. */
const UNLISTED = ['todowrite', 'question'];
const TODO_STATUS: Record<string, Todo['status']> = { in_progress: 'active', completed: 'done' };

interface Tool {
  part: ToolPart;
  output: string;
  rejected: boolean;
  /** Set if it was rejected because Hitch wrote the user's version in its place. */
  declined?: Declined;
}

const isOver = ({ state }: ToolPart) => state.status === 'completed' || state.status === 'error';

export class Translator {
  /** Set once the user has asked for the turn to stop. */
  stopping = false;
  private readonly messages = new Map<string, { model?: KnownModel; isSummary: boolean }>();
  private readonly texts = new Map<string, { type: 'text' | 'thinking'; sessionID: string; sent: number }>();
  /** By message and call, because some providers number their calls anew in each message. */
  private readonly tools = new Map<string, Tool>();
  /** The call that started each sub-agent's session. */
  private readonly parents = new Map<string, string>();

  constructor(
    private readonly sessionID: string,
    private readonly launch: Launch,
    private readonly models: KnownModel[],
    readonly servers: string[],
  ) {}

  /** The call that a request is about, once its input is known. */
  toolOf({ tool }: PermissionRequest): ToolPart | undefined {
    const part = tool && this.tools.get(`${tool.messageID}/${tool.callID}`)?.part;
    return part?.state.status === 'pending' ? undefined : part;
  }

  markRejected({ tool }: PermissionRequest, declined?: Declined): void {
    const known = tool && this.tools.get(`${tool.messageID}/${tool.callID}`);
    if (known) Object.assign(known, { rejected: true, declined });
  }

  translate({ type, properties }: WireEvent): ContentEvent[] {
    switch (type) {
      case 'message.updated': {
        const { id, role, providerID, modelID, summary } = properties.info;
        if (role !== 'assistant' || this.messages.has(id)) return [];
        const model = this.models.find(({ ref }) => ref.providerID === providerID && ref.modelID === modelID);
        this.messages.set(id, { model, isSummary: summary === true });
        return [];
      }
      case 'message.part.updated':
        return this.part(properties.part);
      case 'message.part.delta':
        return properties.field === 'text' ? this.delta(properties.partID, properties.delta) : [];
      case 'todo.updated': {
        if (properties.sessionID !== this.sessionID) return [];
        const todos = properties.todos
          .filter(({ status }) => status !== 'cancelled')
          .map(({ content, status }) => ({ text: content, status: TODO_STATUS[status] ?? 'pending' }));
        return [{ type: 'plan', todos }];
      }
      case 'session.status':
        return properties.status.type === 'retry' ? [retryOf(properties.status, this.launch)] : [];
      case 'session.compacted':
        if (properties.sessionID !== this.sessionID) return [];
        return [COMPACTED];
      default:
        return [];
    }
  }

  private parentOf(sessionID: string): { parent?: string } {
    const parent = this.parents.get(sessionID);
    return parent ? { parent } : {};
  }

  private part(part: Part): ContentEvent[] {
    // The user's own words are echoed as parts too.
    const message = this.messages.get(part.messageID);
    if (!message) return [];
    if (part.type === 'tool') return this.tool(part);
    if (part.type === 'step-finish') return this.step(part, message.isSummary, message.model);
    if (message.isSummary) return [];
    const type = part.type === 'text' ? 'text' : 'thinking';
    const text = this.texts.get(part.id) ?? { type, sessionID: part.sessionID, sent: 0 };
    this.texts.set(part.id, text);
    return this.delta(part.id, part.text.slice(text.sent));
  }

  private delta(id: string, delta: string): ContentEvent[] {
    const text = this.texts.get(id);
    if (!text || !delta) return [];
    text.sent += delta.length;
    return [{ type: text.type, id, delta, ...this.parentOf(text.sessionID) }];
  }

  private tool(part: ToolPart): ContentEvent[] {
    const { id, state } = part;
    const key = `${part.messageID}/${part.callID}`;
    const before = this.tools.get(key)?.part;
    if (before && isOver(before)) return [];
    const tool = this.tools.get(key) ?? { part, output: '', rejected: false };
    tool.part = part;
    this.tools.set(key, tool);
    if (part.tool === 'task' && state.metadata.sessionId) this.parents.set(state.metadata.sessionId, id);
    if (UNLISTED.includes(part.tool)) return [];

    const events: ContentEvent[] = [];
    if (!before || (before.state.status === 'pending' && state.status !== 'pending')) {
      events.push({
        type: 'tool-start',
        id,
        call: toolCall(part, this.launch.folders[0], this.servers),
        ...this.parentOf(part.sessionID),
      });
    }
    const { output = '', exit } = state.metadata;
    if (isOver(part) && tool.rejected) {
      events.push(deniedEnd(id, tool.declined));
    } else if (isOver(part)) {
      const status = this.statusOf(tool);
      const text = outputOf(part);
      events.push({ type: 'tool-end', id, status, output: text, ...(typeof exit === 'number' && { exitCode: exit }) });
    } else if (output) {
      const delta = addedOutput(tool.output, output);
      if (delta) events.push({ type: 'tool-output', id, delta });
      tool.output = output;
    }
    return events;
  }

  private statusOf({ part: { state } }: Tool): ToolStatus {
    // A command is "completed" however it ended. One that was killed has the exit code null.
    const { exit = 0 } = state.metadata;
    if (state.status === 'completed' && exit === 0) return 'completed';
    return this.stopping ? 'cancelled' : 'failed';
  }

  private step({ tokens, cost, reason, sessionID }: Step, isSummary: boolean, model?: KnownModel): ContentEvent[] {
    const { input, output, reasoning, cache } = tokens;
    const used = input + output + reasoning + cache.read + cache.write;
    const events: ContentEvent[] = [];
    // opencode puts zero for whatever the provider left out.
    if (used > 0) {
      const usage = {
        input,
        output: output + reasoning,
        ...(reasoning > 0 && { reasoning }),
        ...(cache.read > 0 && { cacheRead: cache.read }),
        ...(cache.write > 0 && { cacheWrite: cache.write }),
        ...((cost > 0 || model?.priced) && { costUsd: cost }),
      };
      events.push({ type: 'usage', usage });
    }
    if (sessionID !== this.sessionID) return events;
    const size = model?.contextSize;
    // What a summary was made from is no longer in the context.
    if (used > 0 && !isSummary) events.push({ type: 'limits', context: { used, ...(size && { size }) } });
    if (reason === 'length') {
      events.push({ type: 'notice', level: 'warning', text: CUT_OFF });
    }
    return events;
  }
}
