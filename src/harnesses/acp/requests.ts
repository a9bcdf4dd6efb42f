// What an agent asks during one turn: permission, a choice, or that Hitch write a file.
import { readFile } from 'node:fs/promises';
import path from 'node:path';
import type { PermissionOption, RequestPermissionResponse, WriteTextFileRequest } from '@agentclientprotocol/sdk';
import type { Action, Answers, Decision, Event, ProposedEdit, Question } from '../../core/events';
import { messageOf } from '../../core/failure';
import { amendableFile, NOT_AMENDABLE, plainText, writeInPlace } from '../amend';
import { STOPPED } from '../words';
import type { Permission, Quirks } from './agent';
import { refusal } from './failures';
import { actionOf, textOf } from './tools';
import type { Translator } from './translate';

/** Without an option, the request counts as cancelled. */
export const respond = (option?: PermissionOption): RequestPermissionResponse => ({
  outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' },
});

/** Settles with nothing once nobody waits for the user any more. */
type Waiting<T> = Map<string, (value?: T) => void>;

export class Requests {
  private readonly approvals: Waiting<Decision> = new Map();
  private readonly questions: Waiting<Answers> = new Map();
  /** Edits that are allowed and not yet written. Each covers one write. */
  private readonly allowed: { toolCallId: string; edit: ProposedEdit; amended?: string }[] = [];
  private count = 0;
  private closed = false;

  constructor(
    private readonly turn: number,
    private readonly translator: Translator,
    private readonly cwd: string,
    private readonly quirks: Quirks,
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

  async permission({ call: announced, options, withdrawn }: Permission): Promise<RequestPermissionResponse> {
    const { toolCallId } = announced;
    for (const event of this.translator.tool({ ...announced, status: 'pending' })) this.emit(event);
    const call = this.translator.callOf(toolCallId) ?? announced;
    const standard = actionOf(call, this.cwd);
    const action = this.quirks.action?.(call, standard) ?? standard;
    // A standing answer would keep later requests from Hitch, and so from its modes.
    const allows = options.filter(({ kind }) => kind === 'allow_once');
    const reject = options.find(({ kind }) => kind === 'reject_once');

    const isChoice = allows.length === 0 || (allows.length > 1 && action.kind !== 'edit' && action.kind !== 'command');
    if (isChoice) {
      const text = textOf(call) || (call.title ?? 'Choose one');
      const choices = allows.length > 0 ? allows : options;
      const questions = [{ text, options: choices.map(({ name }) => ({ label: name })), multiple: false }];
      const answers = await this.ask(questions, withdrawn);
      return respond(answers && (choices.find(({ name }) => name === answers[0]?.[0]) ?? reject));
    }

    const decision = await this.approve(action, toolCallId, withdrawn);
    return respond(decision && (decision.allow ? allows[0] : reject));
  }

  async write({ path: given, content }: WriteTextFileRequest, withdrawn: AbortSignal): Promise<void> {
    const file = path.resolve(this.cwd, given);
    let text = await this.allowedText(file, content);
    if (text === undefined) {
      // Only here are the bytes Hitch's to write. After a permission, the agent may write by itself.
      const action: Action = { kind: 'edit', edits: [{ path: file, apply: () => content }], amendable: true };
      const decision = await this.decision(action, this.translator.callOn('edit', file), withdrawn);
      if (!decision?.allow) throw refusal(decision?.reason ?? STOPPED);
      text = decision.content ?? content;
    }
    try {
      writeInPlace(file, text);
    } catch (error) {
      throw refusal(messageOf(error));
    }
  }

  ask(questions: Question[], withdrawn?: AbortSignal): Promise<Answers | undefined> {
    return this.wait(this.questions, withdrawn, (id) => ({ type: 'question', id, questions }));
  }

  /** An edit that is allowed here does not ask again when the agent writes it. */
  async approve(action: Action, toolCallId?: string, withdrawn?: AbortSignal): Promise<Decision | undefined> {
    const decision = await this.decision(action, toolCallId, withdrawn);
    if (decision?.allow && action.kind === 'edit' && toolCallId) {
      this.allowed.push(...action.edits.map((edit) => ({ toolCallId, edit, amended: decision.content })));
    }
    return decision;
  }

  /** What to write, if an approval covers it. One covers only what it showed. */
  private async allowedText(file: string, content: string): Promise<string | undefined> {
    const before = await readFile(file, 'utf8').catch(() => null);
    const index = this.allowed.findIndex(({ edit, toolCallId }) => {
      if (edit.path !== file) return false;
      const shown = edit.apply(before);
      if (shown === undefined) return this.translator.callOf(toolCallId) !== undefined;
      // Agents put a file's BOM and line endings back only as they write it.
      return shown !== null && plainText(shown) === plainText(content);
    });
    return index === -1 ? undefined : (this.allowed.splice(index, 1)[0]?.amended ?? content);
  }

  private async decision(action: Action, toolCallId?: string, withdrawn?: AbortSignal) {
    const toolId = toolCallId && this.translator.hasRow(toolCallId) ? this.translator.toolId(toolCallId) : undefined;
    let decision = await this.wait(this.approvals, withdrawn, (id) => ({ type: 'approval', id, toolId, action }));
    if (decision?.allow && decision.content !== undefined && !amendableFile(action)) {
      decision = { allow: false, reason: NOT_AMENDABLE };
    }
    // Agents report a rejected call as failed, or not at all.
    if (toolCallId && decision?.allow === false)
      for (const event of this.translator.end(toolCallId, 'rejected')) this.emit(event);
    return decision;
  }

  private wait<T>(
    waiting: Waiting<T>,
    withdrawn: AbortSignal | undefined,
    ask: (id: string) => Event,
  ): Promise<T | undefined> {
    if (this.closed || withdrawn?.aborted) return Promise.resolve(undefined);
    const id = `${this.turn}/request/${++this.count}`;
    return new Promise((resolve) => {
      const settle = (value?: T) => {
        if (!waiting.delete(id)) return;
        if (value === undefined) this.emit({ type: 'withdrawn', id });
        resolve(value);
      };
      waiting.set(id, settle);
      withdrawn?.addEventListener('abort', () => settle());
      this.emit(ask(id));
    });
  }
}
