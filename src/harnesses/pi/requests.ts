// Pi's dialogs. Those of Hitch's extension carry a tool call; those of other extensions are questions to the user.
import { stripVTControlCharacters } from 'node:util';
import type { Action, Answers, Decision, Event, Question } from '../../core/events';
import { isInside, realPath } from '../../runtime/paths';
import { amendableFile, NOT_AMENDABLE, writeInstead, type Declined } from '../amend';
import { SKIPPED } from '../words';
import type { Verdict } from './extension/api';
import { MARKER } from './launch';
import { actionOf, ASK, TODOS } from './tools';
import type { Translator } from './translate';
import { callRequestSchema, questionsInput, type CallRequest, type MessageOf } from './wire';

type Dialog = MessageOf<'extension_ui_request'>;

type Open =
  | { kind: 'approval'; callId: string; action: Action }
  | { kind: 'question'; callId?: string; responseTo: (answers?: Answers) => object };

interface Surroundings {
  cwd: string;
  /** Real paths of the folders that the agent reads unasked. */
  readable: string[];
  content: Translator;
  emit: (event: Event) => void;
  respond: (id: string, response: object) => void;
}

const [YES, NO] = ['Yes', 'No'];
export const CANCELLED = { cancelled: true };

export const isDialog = ({ method }: Dialog): boolean => ['select', 'confirm', 'input', 'editor'].includes(method);

const verdict = (allow: boolean, text?: string) => ({ value: JSON.stringify({ allow, text } satisfies Verdict) });

function questionOf({ method, title, message, options = [] }: Dialog): Question {
  const text = stripVTControlCharacters([title, message].filter(Boolean).join('\n'));
  return { text, options: (method === 'confirm' ? [YES, NO] : options).map((label) => ({ label })), multiple: false };
}

function responseToDialog({ method, options }: Dialog, answers?: Answers): object {
  const value = answers?.[0]?.[0];
  if (value === undefined || (options && !options.includes(value))) return CANCELLED;
  return method === 'confirm' ? { confirmed: value === YES } : { value };
}

/** What waits for the user in one turn. */
export class Requests {
  private readonly open = new Map<string, Open>();

  constructor(private readonly around: Surroundings) {}

  receive(dialog: Dialog): void {
    const { id, title, placeholder, timeout } = dialog;
    if (title === MARKER) return this.onCall(id, callRequestSchema.parse(JSON.parse(placeholder ?? '')));
    this.open.set(id, { kind: 'question', responseTo: (answers) => responseToDialog(dialog, answers) });
    // Pi gives up without a word.
    if (timeout) setTimeout(() => this.withdraw(id), timeout).unref();
    this.around.emit({ type: 'question', id, questions: [questionOf(dialog)] });
  }

  decide(id: string, decision: Decision): void {
    const open = this.open.get(id);
    if (open?.kind !== 'approval') return;
    const deny = (reason: string, declined?: Declined) => {
      this.around.content.deny(open.callId, declined);
      this.close(id, verdict(false, reason));
    };
    if (!decision.allow) return deny(decision.reason);
    if (decision.content === undefined) return this.close(id, verdict(true, 'The user agrees. Go ahead.'));
    const file = amendableFile(open.action);
    const declined = file ? writeInstead(file, decision.content) : undefined;
    deny(declined?.reason ?? NOT_AMENDABLE, declined);
  }

  answer(id: string, answers?: Answers): void {
    const open = this.open.get(id);
    if (open?.kind === 'question') this.close(id, open.responseTo(answers));
  }

  /** Refuses what is open for this call, or all that is. No event of Pi's withdraws a dialog. */
  withdrawAll(callId?: string): void {
    for (const [id, open] of this.open) if (callId === undefined || open.callId === callId) this.withdraw(id);
  }

  private withdraw(id: string): void {
    if (!this.open.has(id)) return;
    this.close(id, CANCELLED);
    this.around.emit({ type: 'withdrawn', id });
  }

  private close(id: string, response: object): void {
    this.open.delete(id);
    this.around.respond(id, response);
  }

  private onCall(id: string, request: CallRequest): void {
    const { cwd, readable, content, emit } = this.around;
    const { toolId, events } = content.asked(request);
    events.forEach(emit);
    if (request.owner === 'hitch' && request.tool === TODOS) return this.close(id, verdict(true, 'The list is shown.'));
    if (request.owner === 'hitch' && request.tool === ASK) return this.onQuestions(id, request);

    const action = actionOf(request, cwd);
    const isReadable = (path: string) => readable.some((folder) => isInside(folder, realPath(path)));
    if (action.kind === 'read' && action.paths.every(isReadable)) return this.close(id, verdict(true));
    this.open.set(id, { kind: 'approval', callId: request.id, action });
    emit({ type: 'approval', id, toolId, action });
  }

  private onQuestions(id: string, request: CallRequest): void {
    const questions = questionsInput.parse(request.input).questions.map(({ question, options, multiple }) => ({
      text: question,
      options: options.map(({ label, description }) => ({ label, ...(description && { detail: description }) })),
      multiple,
    }));
    const responseTo = (answers?: Answers) => {
      const lines =
        answers && questions.map(({ text }, index) => `${text}\nAnswer: ${answers[index]?.join(', ') ?? ''}`);
      return verdict(true, lines?.join('\n\n') ?? SKIPPED);
    };
    this.open.set(id, { kind: 'question', callId: request.id, responseTo });
    this.around.emit({ type: 'question', id, questions });
  }
}
