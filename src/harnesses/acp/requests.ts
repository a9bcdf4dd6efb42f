// What an agent asks during one turn: permission, a choice, or that Hitch write a file.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import {
  RequestError,
  type PermissionOption,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type WriteTextFileRequest,
} from '@agentclientprotocol/sdk';
import type { Action, Answers, Decision, Event, ProposedEdit } from '../../core/events';
import { messageOf } from '../../core/failure';
import { amendableFile, NOT_AMENDABLE, writeInPlace } from '../amend';
import { actionOf, textOf } from './tools';
import type { Translator } from './translate';

const INTERNAL_ERROR = -32603;

const respond = (option?: PermissionOption): RequestPermissionResponse => ({
  outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
});

/** Agents put a file's BOM and line endings back only as they write it. */
const plain = (text: string) => text.replace(/^\uFEFF/, '').replaceAll('\r\n', '\n');

/** Settles with nothing once nobody waits for the user any more. */
type Waiting<T> = Map<string, (value?: T) => void>;

export class Requests {
  private readonly approvals: Waiting<Decision> = new Map();
  private readonly questions: Waiting<Answers> = new Map();
  /** Edits that are allowed and not yet written. Each covers one write. */
  private readonly allowed: { toolCallId: string; edit: ProposedEdit }[] = [];
  private count = 0;
  private closed = false;

  constructor(
    private readonly turn: number,
    private readonly translator: Translator,
    private readonly cwd: string,
    private readonly emit: (event: Event) => void,
  ) {}

  get waiting(): boolean {
    return this.approvals.size + this.questions.size > 0;
  }

  decide(id: string, decision: Decision): void {
    this.approvals.get(id)?.(decision);
  }

  answer(id: string, answers?: Answers): void {
    this.questions.get(id)?.(answers ?? []);
  }

  /** Cancels what is open, and whatever is asked from now on. */
  close(): void {
    this.closed = true;
    for (const settle of [...this.approvals.values(), ...this.questions.values()]) settle();
  }

  async permission({ toolCall, options }: RequestPermissionRequest, withdrawn: AbortSignal) {
    const { toolCallId } = toolCall;
    const announced = { ...this.translator.callOf(toolCallId), ...toolCall };
    for (const event of this.translator.tool({ ...toolCall, status: 'pending' })) this.emit(event);
    const call = this.translator.callOf(toolCallId) ?? announced;
    const action = actionOf(call, this.cwd);
    // A standing answer would keep later requests from Hitch, and so from its modes.
    const allows = options.filter(({ kind }) => kind === 'allow_once');
    const reject = options.find(({ kind }) => kind === 'reject_once');

    const isChoice = allows.length === 0 || (allows.length > 1 && action.kind !== 'edit' && action.kind !== 'command');
    if (isChoice) {
      const text = textOf(call) || (call.title ?? 'Choose one');
      const choices = allows.length > 0 ? allows : options;
      const questions = [{ text, options: choices.map(({ name }) => ({ label: name })), multiple: false }];
      const answers = await this.wait(this.questions, withdrawn, (id) => ({ type: 'question', id, questions }));
      return respond(answers && (choices.find(({ name }) => name === answers[0]?.[0]) ?? reject));
    }

    const decision = await this.approve(action, toolCallId, withdrawn);
    if (!decision?.allow) return respond(decision && reject);
    if (action.kind === 'edit') this.allowed.push(...action.edits.map((edit) => ({ toolCallId, edit })));
    return respond(allows[0]);
  }

  async write({ path: given, content }: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void> {
    const file = path.resolve(this.cwd, given);
    let text = content;
    if (!(await this.isAllowed(file, content))) {
      // Only here are the bytes Hitch's to write. After a permission, the agent may write by itself.
      const action: Action = { kind: 'edit', edits: [{ path: file, apply: () => content }], amendable: true };
      const decision = await this.approve(action, this.translator.editOf(file), withdrawn);
      if (!decision?.allow) throw new RequestError(INTERNAL_ERROR, decision?.reason ?? 'The turn was stopped.');
      text = decision.content ?? content;
    }
    try {
      writeInPlace(file, text);
    } catch (error) {
      throw new RequestError(INTERNAL_ERROR, messageOf(error));
    }
  }

  /** An approval covers only what it showed. */
  private async isAllowed(file: string, content: string): Promise<boolean> {
    const before = await readFile(file, 'utf8').catch(() => null);
    const index = this.allowed.findIndex(({ edit, toolCallId }) => {
      if (edit.path !== file) return false;
      const shown = edit.apply(before);
      if (shown === undefined) return this.translator.callOf(toolCallId) !== undefined;
      return shown !== null && plain(shown) === plain(content);
    });
    return index !== -1 && this.allowed.splice(index, 1).length > 0;
  }

  private async approve(action: Action, toolCallId: string | undefined, withdrawn: AbortSignal) {
    const toolId = toolCallId && this.translator.toolId(toolCallId);
    let decision = await this.wait(this.approvals, withdrawn, (id) => ({ type: 'approval', id, toolId, action }));
    if (decision?.allow && decision.content !== undefined && !amendableFile(action)) {
      decision = { allow: false, reason: NOT_AMENDABLE };
    }
    if (toolCallId && decision?.allow === false)
      for (const event of this.translator.reject(toolCallId)) this.emit(event);
    return decision;
  }

  private wait<T>(waiting: Waiting<T>, withdrawn: AbortSignal, ask: (id: string) => Event): Promise<T | undefined> {
    if (this.closed || withdrawn.aborted) return Promise.resolve(undefined);
    const id = `${this.turn}/request/${++this.count}`;
    return new Promise((resolve) => {
      const settle = (value?: T) => {
        if (!waiting.delete(id)) return;
        if (value === undefined) this.emit({ type: 'withdrawn', id });
        resolve(value);
      };
      waiting.set(id, settle);
      withdrawn.addEventListener('abort', () => settle());
      this.emit(ask(id));
    });
  }
}
