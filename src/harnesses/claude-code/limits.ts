// How full the context is, and how much of the subscription is used. It outlasts a turn. No I/O.
import type { ContentEvent } from '../../core/events';
import type { MessageOf } from './wire';

export function planLimit({ rate_limit_info: info }: MessageOf<'rate_limit_event'>): ContentEvent[] {
  // The fields at the top are about the window that the server names, and mostly lack the share.
  // The CLI says "rejected" of any 429, but gives a time only if the plan is used up.
  const named = { ...info, utilization: info.status === 'rejected' && info.resetsAt ? 1 : info.utilization };
  const windows = [named, ...Object.values(info.unifiedWindows)];
  const { utilization, resetsAt } = windows.reduce((a, b) => ((b.utilization ?? -1) > (a.utilization ?? -1) ? b : a));
  const plan = {
    ...(typeof utilization === 'number' && { usedPercent: Math.round(utilization * 1000) / 10 }),
    ...(resetsAt && { resetsAt: resetsAt * 1000 }),
  };
  return Object.keys(plan).length > 0 ? [{ type: 'limits', plan }] : [];
}

export class ContextGauge {
  private input = 0;
  private used = 0;
  /** By model. The CLI tells a window's size only at the end of a turn. */
  private readonly sizes = new Map<string, number>();

  /** The counts at the start of a message, or at its end. */
  counted({ message, usage }: MessageOf<'stream_event'>['event'], model: string): ContentEvent[] {
    const tokens = message?.usage ?? usage;
    if (!tokens) return [];
    const cached = (tokens.cache_read_input_tokens ?? 0) + (tokens.cache_creation_input_tokens ?? 0);
    this.input = Math.max((tokens.input_tokens ?? 0) + cached, message ? 0 : this.input);
    return message ? [] : this.set(this.input + (tokens.output_tokens ?? 0), model);
  }

  sized(size: number, model: string): ContentEvent[] {
    if (this.sizes.get(model) === size) return [];
    this.sizes.set(model, size);
    return this.set(this.used, model);
  }

  set(used: number, model: string): ContentEvent[] {
    this.used = used;
    const size = this.sizes.get(model);
    return used > 0 ? [{ type: 'limits', context: { used, ...(size && { size }) } }] : [];
  }
}
