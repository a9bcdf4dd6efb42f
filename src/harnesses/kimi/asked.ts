// Pairs permission requests with their records in the logs. A request names neither its agent nor its arguments,
// and cuts a command at 50 characters.
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { textOf } from '../acp/tools';
import type { Approval } from './wire';

export interface Logged extends Approval {
  agent: string;
}

interface Group {
  requests: number;
  records: number;
  open: Map<string, Logged>;
}

const LEAD = 'Requesting approval to ';

export class Asked {
  /** By all that a request tells. Two agents can ask in the very same words for commands that end differently. */
  private readonly groups = new Map<string, Group>();
  private readonly byRecord = new Map<string, Group>();

  add(id: string, agent: string, approval: Approval): void {
    const group = this.groupOf(`${approval.turnId}:${approval.toolCallId}`, approval.action);
    group.records++;
    this.byRecord.set(id, group);
    group.open.set(id, { ...approval, agent });
  }

  resolve(id: string): void {
    this.byRecord.get(id)?.open.delete(id);
    this.byRecord.delete(id);
  }

  /** Call once for each request. @returns a look-up of the records that it may stand for: none until its own is in */
  expect(call: ToolCallUpdate): () => Logged[] {
    const last = textOf({ ...call, content: call.content?.slice(-1) });
    const group = this.groupOf(call.toolCallId, last.startsWith(LEAD) ? last.slice(LEAD.length) : last);
    group.requests++;
    return () => (group.records >= group.requests ? [...group.open.values()] : []);
  }

  private groupOf(id: string, action: string): Group {
    const key = `${id} ${action}`;
    const group = this.groups.get(key) ?? { requests: 0, records: 0, open: new Map() };
    this.groups.set(key, group);
    return group;
  }
}
