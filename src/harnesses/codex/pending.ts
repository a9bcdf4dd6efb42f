// The approvals and questions of one turn that wait for the user.
import type { Answers, Decision, Event, Question } from '../../core/events';
import { amendableFile, NOT_AMENDABLE, writeInstead } from '../amend';
import type { Launch } from '../harness';
import { readsOnly } from '../reading';
import { SKIPPED } from '../words';
import { hasBuiltinTools, skillFolders } from './launch';
import { askingFor, refusalOf, type Asking } from './requests';
import type { Rpc } from './rpc';
import { note } from './told';
import type { Translator } from './translate';
import type { Request, RequestId } from './wire';

const NO_PATCHES = 'The user has switched off apply_patch. Use only the tools of MCP servers.';

export class Pending {
  private readonly requests = new Map<string, Asking & { rpcId: RequestId; threadId: string }>();
  /** Questions that the agent put in passing. It works on meanwhile, and the answer is a message from the user. */
  private readonly asides = new Map<string, Question[]>();

  constructor(
    private readonly rpc: Rpc,
    private readonly launch: Launch,
    private readonly root: string,
    private readonly content: Translator,
    private readonly emit: (event: Event) => void,
  ) {}

  get isEmpty(): boolean {
    return this.requests.size + this.asides.size === 0;
  }

  open(rpcId: RequestId, request: Request): void {
    if (this.content.stopping) return this.rpc.respond(rpcId, refusalOf(request));
    const asking = askingFor(request, this.content, this.launch.folders[0]);
    if ('refusal' in asking) return this.rpc.respond(rpcId, asking.refusal);
    const id = String(rpcId);
    this.requests.set(id, { ...asking, rpcId, threadId: request.params.threadId });
    if (asking.type === 'question') return this.emit({ type: 'question', id, questions: asking.questions });
    // No setting takes this one tool away.
    const isOff = asking.action.kind === 'edit' && !hasBuiltinTools(this.launch.profile);
    if (isOff) this.decide(id, { allow: false, reason: NO_PATCHES });
    else if (readsOnly(skillFolders(this.launch), asking.action)) this.decide(id, { allow: true });
    else this.emit({ type: 'approval', id, toolId: asking.toolId, action: asking.action });
  }

  openAside(id: string, asked: { title: string; options?: string[] | null }[]): void {
    if (this.content.stopping) return;
    const questions = asked.map(({ title, options }) => ({
      text: title,
      options: (options ?? []).map((label) => ({ label })),
      multiple: false,
    }));
    this.asides.set(id, questions);
    this.emit({ type: 'question', id, questions });
  }

  decide(id: string, decision: Decision): void {
    const open = this.requests.get(id);
    if (open?.type !== 'approval') return;
    this.requests.delete(id);
    const content = decision.allow ? decision.content : undefined;
    if (decision.allow && content === undefined) return this.rpc.respond(open.rpcId, open.reply(true));

    const file = amendableFile(open.action);
    const declined = file && content !== undefined ? writeInstead(file, content) : undefined;
    if (open.toolId) this.content.denied.set(open.toolId, declined);
    const reason = declined?.reason ?? (decision.allow ? NOT_AMENDABLE : decision.reason);
    void this.explain(open.threadId, reason).then(() => this.rpc.respond(open.rpcId, open.reply(false)));
  }

  /** @returns for a question put in passing, the message that answers it */
  answer(id: string, answers?: Answers): string | undefined {
    const open = this.requests.get(id);
    if (open?.type === 'question') {
      this.requests.delete(id);
      this.rpc.respond(open.rpcId, open.reply(answers));
    }
    const aside = this.asides.get(id);
    this.asides.delete(id);
    return aside?.map(({ text }, index) => `> ${text}\n${answers?.[index]?.join(', ') ?? SKIPPED}`).join('\n\n');
  }

  withdraw(id: string): void {
    if (this.requests.delete(id) || this.asides.delete(id)) this.emit({ type: 'withdrawn', id });
  }

  /** Codex drops a thread's requests as its turn ends, but says so only later. */
  withdrawOf(thread: string): void {
    for (const [id, { threadId }] of this.requests) if (threadId === thread) this.withdraw(id);
  }

  withdrawAll(): void {
    for (const id of [...this.requests.keys(), ...this.asides.keys()]) this.withdraw(id);
  }

  /** A reply cannot carry a reason. An item added to the history reaches the model right after the call's result. */
  private async explain(threadId: string, reason: string): Promise<void> {
    if (!reason) return;
    const tell = (thread: string, call: string) =>
      this.rpc.attempt('thread/inject_items', note(thread, `About ${call} that was just rejected: ${reason}`));
    // Some sub-agents take words only from the agent that started them.
    if (!(await tell(threadId, 'the call')) && threadId !== this.root) await tell(this.root, "a sub-agent's call");
  }
}
