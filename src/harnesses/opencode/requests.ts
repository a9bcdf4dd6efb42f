// The approvals and questions of one turn, from opencode's request to Hitch's reply.
import type { Answers, Decision, Event } from '../../core/events';
import { amendableFile, NOT_AMENDABLE, writeInstead, type Declined } from '../amend';
import { actionOf } from './tools';
import type { Translator } from './translate';
import type { PermissionRequest, QuestionRequest } from './wire';

type Permission = { request: PermissionRequest } & (
  | { phase: 'early' }
  /** `file` is the one that the user may give other text for. */
  | { phase: 'open'; file?: string }
  /** Rejected by the user, and not yet passed on. */
  | { phase: 'held'; reason: string }
);

export class Requests {
  private readonly permissions = new Map<string, Permission>();
  private readonly questions = new Map<string, QuestionRequest>();

  constructor(
    private readonly translator: Translator,
    private readonly folders: [string, ...string[]],
    private readonly emit: (event: Event) => void,
    private readonly send: (route: string, body?: object) => void,
  ) {}

  askPermission(request: PermissionRequest): void {
    this.permissions.set(request.id, { request, phase: 'early' });
    this.raise();
  }

  /** Raises each request whose call is known by now. A request can overtake the input of its call. */
  raise(): void {
    for (const [id, { request, phase }] of this.permissions) {
      const part = this.translator.toolOf(request);
      if (phase !== 'early' || (request.tool && !part)) continue;
      const action = actionOf(request, part, this.folders, this.translator.servers);
      this.permissions.set(id, { request, phase: 'open', file: action && amendableFile(action) });
      if (action) this.emit({ type: 'approval', id, ...(part && { toolId: part.id }), action });
      else this.decide(id, { allow: true });
    }
  }

  decide(id: string, decision: Decision): void {
    const permission = this.permissions.get(id);
    if (permission?.phase !== 'open') return;
    const { request, file } = permission;
    if (!decision.allow) {
      this.hold(request, decision.reason);
    } else if (decision.content === undefined) {
      this.permissions.delete(id);
      this.send(`/permission/${id}/reply`, { reply: 'once' });
    } else {
      // A reply has no field for other text.
      const declined = file && !this.translator.stopping ? writeInstead(file, decision.content) : undefined;
      this.hold(request, declined?.reason ?? NOT_AMENDABLE, declined);
    }
    this.sendRejections(request.sessionID);
  }

  private hold(request: PermissionRequest, reason: string, declined?: Declined): void {
    this.permissions.set(request.id, { request, phase: 'held', reason });
    this.translator.markRejected(request, declined);
  }

  /** One rejection takes all of the session's waiting requests with it, so it waits until they are decided. */
  private sendRejections(sessionID: string): void {
    const waiting = [...this.permissions.values()].filter(({ request }) => request.sessionID === sessionID);
    const held = waiting.filter((permission) => permission.phase === 'held');
    if (!held[0] || held.length < waiting.length) return;
    for (const { request } of held) this.permissions.delete(request.id);
    const message = [...new Set(held.map(({ reason }) => reason))].join('\n');
    this.send(`/permission/${held[0].request.id}/reply`, { reply: 'reject', message });
  }

  /** opencode has closed a request: at Hitch's word, or because a rejection crossed it. */
  closed(id: string): void {
    const permission = this.permissions.get(id);
    if (!permission) return;
    this.permissions.delete(id);
    if (permission.phase !== 'held') this.translator.markRejected(permission.request);
    if (permission.phase === 'open') this.emit({ type: 'withdrawn', id });
  }

  askQuestion(request: QuestionRequest): void {
    this.questions.set(request.id, request);
    const questions = request.questions.map(({ question, options, multiple = false }) => ({
      text: question,
      options: options.map(({ label, description }) => ({ label, detail: description })),
      multiple,
    }));
    this.emit({ type: 'question', id: request.id, questions });
  }

  answer(id: string, answers?: Answers): void {
    const request = this.questions.get(id);
    if (!request) return;
    this.questions.delete(id);
    this.send(`/question/${id}/reply`, { answers: request.questions.map((_, index) => answers?.[index] ?? []) });
  }

  /** After an abort opencode keeps its requests, and says nothing of them. */
  clear(): void {
    for (const id of this.permissions.keys()) this.send(`/permission/${id}/reply`, { reply: 'reject' });
    for (const id of this.questions.keys()) this.send(`/question/${id}/reject`);
    this.permissions.clear();
    this.questions.clear();
  }
}
