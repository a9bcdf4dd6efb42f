// One turn's approvals and questions: answered by the mode where it says so, else by the user.
import type { Recording } from '../changes/folders';
import type { Answers, ContentEvent, Decision, Event } from '../core/events';
import { messageOf } from '../core/failure';
import type { ApprovalOutcome, ApprovalRequest, Remark } from '../core/approval';
import type { Mode } from '../core/mode';
import { shownPath } from '../core/paths';
import type { Connection } from '../harnesses/harness';
import { realPath } from '../runtime/paths';
import type { SessionHost } from './host';
import type { Journal } from './journal';
import { forbids, grantFor, judge, labelOf } from './policy';
import {
  describeApproval,
  garbledBy,
  isStale,
  previewsOf,
  withContent,
  type OpenApproval,
  type Preview,
} from './preview';
import { smallDiffs } from './small-diff';
import type { ToolAccess } from './tool-access';

export type Approver = (approval: OpenApproval) => Promise<boolean>;

export interface UserDecision {
  allow: boolean;
  /** Allow the like for the rest of the session. */
  always?: boolean;
  /** The whole file as the user has changed it, in place of the proposal. */
  content?: string;
  /** Why it is rejected, for the agent. */
  reason?: string;
}

export interface GateOptions {
  host: SessionHost;
  journal: Journal;
  tools: ToolAccess;
  /** Nothing may be allowed before the turn's first snapshot is taken. */
  recording(): Promise<Recording>;
  /** Makes these files here what they are in the agent's environment, and the other way round. */
  sync(files: string[]): Promise<void>;
  connection(): Connection | undefined;
  /** Whether the harness passes the reason for a rejection on to the model. */
  carriesReasons(): boolean | 'edits';
  mode(): Mode;
  /** Answers in the user's place. */
  approver(): Approver | undefined;
  show(event: ContentEvent): void;
  onChange(): void;
}

const SUBJECT_LENGTH = 200;

const REASONS = {
  rejected: 'The user rejected this.',
  revise: 'The user wants the plan revised before you begin.',
  stale:
    'The user changed this file while the edit was waiting, so it was not applied. Read the file again and redo the edit.',
  plan: 'The user has chosen plan mode, so files cannot be edited. Give your plan as your answer.',
  planShown: 'The user has chosen plan mode, and has now read your plan. Do not begin or repeat it. End your turn.',
};

/** Only what took effect. */
function remarkOf({ previews, grants }: OpenApproval, outcome: ApprovalOutcome, decision: UserDecision): Remark {
  const { always, content, reason } = decision;
  if (outcome === 'rejected') return { reason: reason?.trim() || undefined };
  if (outcome !== 'allowed') return {};
  const amended = content !== undefined && content !== previews[0]?.diff?.after?.toString();
  return { always: (always && grants && true) || undefined, amended: amended || undefined };
}

export class Gate {
  /** What waits for the user, oldest first. */
  readonly approvals = new Map<string, OpenApproval>();
  readonly questions = new Set<string>();
  /** All that the harness waits for, including what is still being prepared. */
  private readonly wanted = new Set<string>();
  /** Those of them that Hitch itself waits for. */
  private readonly confirming = new Map<string, (allowed: boolean) => void>();
  private readonly garbled = new Set<string>();

  constructor(private readonly options: GateOptions) {}

  /** @param input the input of the tool call that asks */
  async ask({ id, toolId, action }: Extract<Event, { type: 'approval' }>, input?: string): Promise<void> {
    const { folders, nature } = this.options.journal.transcript;
    this.wanted.add(id);
    try {
      const recording = await this.options.recording();
      const isOurs = this.options.tools.owns(action);
      const forbidden = !isOurs && forbids(nature, action, folders);
      if (forbidden) return this.reply(id, forbidden);
      const verdict = isOurs ? 'allow' : judge(this.options.mode(), action, folders);
      // A plan that gets no card is still for the user to read.
      if (action.kind === 'plan' && verdict !== 'ask')
        this.options.show({ type: 'text', id: `plan ${id}`, delta: action.text });
      if (verdict === 'refuse') return this.reply(id, action.kind === 'plan' ? REASONS.planShown : REASONS.plan);
      const files = action.kind === 'edit' ? action.edits.map(({ path }) => realPath(path)) : [];
      const typed = await this.saveTyping(files);
      if (files.length > 0) await this.options.sync(files);
      if (typed) return this.refuseAsStale(id, files);
      if (action.kind === 'edit') for (const file of garbledBy(action.edits)) this.warnOfEncoding(file);
      const grant = grantFor(action, folders);
      if (verdict === 'allow' || this.isGranted(grant?.keys)) {
        await recording.cover(files);
        if (action.kind === 'edit') this.showDiffs(toolId, previewsOf(action.edits));
        return this.reply(id);
      }
      if (!this.wanted.has(id)) return;

      const { request, previews } = describeApproval(id, action, folders, input);
      await this.present({ request: { ...request, scope: grant?.scope }, previews, grants: grant?.keys, toolId });
    } catch (error) {
      this.fail(id, error);
    }
  }

  /** Asks the user whatever the mode says. False if the request is rejected or withdrawn. */
  confirm(request: ApprovalRequest): Promise<boolean> {
    return new Promise((resolve) => {
      this.wanted.add(request.id);
      this.confirming.set(request.id, resolve);
      this.present({ request, previews: [] }).catch((error: unknown) => this.fail(request.id, error));
    });
  }

  /** Resolves to what came of it, or to nothing if the approval was not open. */
  async decide(id: string, decision: UserDecision): Promise<ApprovalOutcome | undefined> {
    const approval = this.approvals.get(id);
    if (!approval) return undefined;
    if (decision.allow && decision.content !== undefined && !approval.request.amendable) {
      throw new Error('This edit cannot be changed.');
    }
    this.approvals.delete(id);
    let outcome: ApprovalOutcome = 'rejected';
    const files = approval.previews.map(({ path }) => path);
    try {
      if (decision.allow) {
        await (await this.options.recording()).cover(files);
        outcome = (await this.saveTyping(files, false)) || approval.previews.some(isStale) ? 'stale' : 'allowed';
        if (outcome === 'stale') await this.options.sync(files);
      }
    } finally {
      // The turn may have been stopped meanwhile.
      if (!this.wanted.has(id)) outcome = 'withdrawn';
      this.settle(approval, outcome, decision);
    }
    if (outcome === 'allowed' && decision.always && approval.grants) await this.grant(approval.grants);
    return outcome;
  }

  question({ id, questions }: Extract<Event, { type: 'question' }>): void {
    this.questions.add(id);
    this.options.journal.add({ type: 'question', id, questions });
    this.options.onChange();
  }

  answer(id: string, answers?: Answers): void {
    if (!this.questions.delete(id)) return;
    this.options.journal.add({ type: 'question-end', id, answers });
    this.options.connection()?.answer(id, answers);
    this.options.onChange();
  }

  /** By default all that is open. */
  withdraw(ids: Iterable<string> = [...this.wanted, ...this.questions]): void {
    for (const id of ids) {
      this.wanted.delete(id);
      this.confirming.get(id)?.(false);
      if (this.approvals.delete(id)) this.options.journal.add({ type: 'approval-end', id, outcome: 'withdrawn' });
      if (this.questions.delete(id)) this.options.journal.add({ type: 'question-end', id });
    }
    this.options.onChange();
  }

  private async present(approval: OpenApproval): Promise<void> {
    const { request } = approval;
    this.approvals.set(request.id, approval);
    this.options.journal.add({ type: 'approval', request });
    this.options.onChange();
    const approver = this.options.approver();
    if (approver) await this.decide(request.id, { allow: await approver(approval) });
  }

  private fail(id: string, error: unknown): void {
    this.options.host.log.error(`An approval was rejected because of an error: ${messageOf(error)}`);
    const open = this.approvals.get(id);
    this.approvals.delete(id);
    if (open) this.settle(open, 'rejected');
    else this.reply(id, `This could not be approved: ${messageOf(error)}`);
  }

  /** An edit made without the user's unsaved text would clash with it. So that is saved, and the agent must look again. */
  private async saveTyping(files: string[], tell = true): Promise<boolean> {
    const { host, journal } = this.options;
    const typed = files.length > 0 ? host.editor.unsavedFiles().filter((file) => files.includes(file)) : [];
    if (typed.length === 0) return false;
    const failed = await host.editor.save(typed);
    const names = typed.map((file) => shownPath(journal.transcript.folders, file)).join(', ');
    if (failed.length > 0) {
      journal.add({
        type: 'notice',
        level: 'warning',
        text: `Your changes in ${names} could not be saved, so the agent's edit was refused.`,
      });
    } else if (tell) {
      const next = this.options.carriesReasons()
        ? 'and asked the agent to redo its edit on top of them.'
        : "so the agent's edit was not applied. Your next prompt tells it to redo the edit.";
      journal.add({ type: 'notice', level: 'info', text: `Saved your changes in ${names}, ${next}` });
    }
    return true;
  }

  private showDiffs(toolId: string | undefined, previews: Preview[]): void {
    const diffs = smallDiffs(previews, this.options.host.redactor);
    if (toolId && diffs.length > 0) this.options.journal.stream({ type: 'tool-diffs', id: toolId, diffs });
  }

  private warnOfEncoding(file: string): void {
    const { journal } = this.options;
    if (this.garbled.has(file)) return;
    this.garbled.add(file);
    const text = `${shownPath(journal.transcript.folders, file)} is not UTF-8, and the agent's edit tool replaces the characters that it cannot read. Undo brings them back.`;
    journal.add({ type: 'notice', level: 'warning', text });
  }

  private isGranted(keys: string[] | undefined): boolean {
    return keys?.every((key) => this.options.journal.transcript.grants.includes(key)) ?? false;
  }

  /** Also allows what is already waiting, if the grant covers it. */
  private async grant(keys: string[]): Promise<void> {
    const { journal } = this.options;
    journal.add({ type: 'grants', keys: [...new Set([...journal.transcript.grants, ...keys])] });
    for (const [id, { grants }] of [...this.approvals])
      if (this.isGranted(grants)) await this.decide(id, { allow: true });
  }

  private settle(approval: OpenApproval, outcome: ApprovalOutcome, decision?: UserDecision): void {
    const { previews, toolId } = approval;
    const { id, kind } = approval.request;
    const refusal = kind === 'plan' ? REASONS.revise : REASONS.rejected;
    const remark = decision && remarkOf(approval, outcome, decision);
    this.options.journal.add({ type: 'approval-end', id, outcome, remark });
    if (remark && !approval.request.fromHitch) this.note(approval.request, remark);
    if (outcome === 'allowed') {
      const content = remark?.amended ? decision?.content : undefined;
      this.showDiffs(toolId, content === undefined ? previews : previews.map((each) => withContent(each, content)));
      this.send(id, { allow: true, content });
    } else if (remark?.reason) this.reply(id, `${refusal} They said: ${remark.reason}`);
    else if (outcome === 'stale')
      this.refuseAsStale(
        id,
        previews.map(({ path }) => path),
      );
    else if (outcome === 'rejected') this.reply(id, REASONS.rejected);
    this.options.onChange();
  }

  /** What the harness cannot pass on now goes with the next prompt. */
  private note({ kind, files, detail, title }: ApprovalRequest, { amended, reason }: Remark): void {
    const { journal } = this.options;
    const paths = files.map(({ path }) => labelOf(journal.transcript.folders, path));
    const subject = (paths.join(', ') || (detail ?? title)).slice(0, SUBJECT_LENGTH);
    const carries = this.options.carriesReasons();
    if (amended) {
      const text = `The user changed your edit of ${subject} before allowing it. Read the file again.`;
      journal.add({ type: 'note', text });
    } else if (reason && !(carries === 'edits' ? kind === 'edit' : carries)) {
      journal.add({ type: 'note', text: `The user rejected your request (${subject}) and said: ${reason}` });
      journal.add({
        type: 'notice',
        level: 'info',
        text: 'This agent may not get your reason before the next prompt.',
      });
    }
  }

  /** An agent that hears only "no" would take it for the user's. */
  private refuseAsStale(id: string, files: string[]): void {
    const { journal } = this.options;
    if (!this.options.carriesReasons()) {
      const paths = files.map((path) => labelOf(journal.transcript.folders, path)).join(', ');
      journal.add({ type: 'note', text: `About your edit of ${paths}: ${REASONS.stale}` });
    }
    this.reply(id, REASONS.stale);
  }

  private reply(id: string, refusal?: string): void {
    this.send(id, refusal === undefined ? { allow: true } : { allow: false, reason: refusal });
  }

  private send(id: string, decision: Decision): void {
    if (!this.wanted.delete(id)) return;
    const resolve = this.confirming.get(id);
    if (resolve) resolve(decision.allow);
    else this.options.connection()?.decide(id, decision);
  }
}
