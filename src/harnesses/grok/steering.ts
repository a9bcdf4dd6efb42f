// Messages into a running turn. Grok gives one that comes a moment too late a turn of its own, and says so only then.
import type { ContentBlock } from '@agentclientprotocol/sdk';
import { within } from '../../runtime/time';
import type { OpenSession } from '../acp/agent';

const LATE_TURN = 'interject-fallback-';
const LATE_TURN_MS = 250;

export class Steering {
  /** The prompt that Grok is working on. */
  private running?: string;
  private readonly sent: Promise<boolean>[] = [];
  private onLateTurn?: () => void;

  /** @returns whether that prompt is a message that came too late */
  nowRunning(promptId: string | undefined): boolean {
    this.running = promptId;
    const isLate = promptId?.startsWith(LATE_TURN) ?? false;
    if (isLate) this.onLateTurn?.();
    return isLate;
  }

  send({ id: sessionId, rpc }: OpenSession, blocks: ContentBlock[]): Promise<boolean> {
    if (!this.running) return Promise.resolve(false);
    // It takes one text.
    const text = blocks.flatMap((block) => (block.type === 'text' ? block.text : [])).join('\n\n');
    const content = [{ type: 'text', text }, ...blocks.filter(({ type }) => type !== 'text')];
    const taken = rpc.request('_x.ai/interject', { sessionId, text, content }).then(
      () => true,
      () => false,
    );
    this.sent.push(taken);
    return taken;
  }

  get isSettled(): boolean {
    return this.sent.length === 0;
  }

  /** Once a prompt has ended: by now each message was part of it, or has begun its own turn. */
  async settle(): Promise<void> {
    const lateTurn = new Promise<void>((resolve) => (this.onLateTurn = resolve));
    const taken = await Promise.all(this.sent.splice(0));
    if (taken.includes(true) && !this.running) await within(LATE_TURN_MS, lateTurn);
  }
}
