// Posts spans over OTLP/HTTP. A bundle of its own, loaded only if an endpoint is set. OpenTelemetry's SDK would add
// 18 KB to the package, and would send the headers of OTEL_EXPORTER_OTLP_HEADERS, which may be meant for another server.
import { messageOf } from '../../core/failure';
import type { TurnResult } from '../result';
import { requestOf, spanOf } from './span';

const TIMEOUT_MS = 10_000;
const MAX_WAITING = 200;
const MAX_ANSWER = 64 * 1024;
/** The statuses after which OTLP allows another try. */
const PASSING = [429, 502, 503, 504];

export interface Target {
  url: string;
  headers: Record<string, string>;
  /** Hitch's. */
  version: string;
}

/** `problem` follows "the collector". */
interface Refusal {
  problem: string;
  passing?: boolean;
}

function hintFor(status: number): string {
  if (status === 401 || status === 403) return 'Check the setting hitch.otlp.headers.';
  if (status >= 300 && status < 400) return 'Hitch follows no redirect: set hitch.otlp.endpoint to the final address.';
  if (status === 400 || status === 415) return 'It must take OTLP over HTTP as JSON.';
  return PASSING.includes(status) ? 'Hitch tries again after the next turn.' : 'Check the setting hitch.otlp.endpoint.';
}

async function startOf({ body }: Response): Promise<string> {
  let text = '';
  for await (const piece of body?.pipeThrough(new TextDecoderStream()) ?? []) {
    if ((text += piece).length > MAX_ANSWER) break;
  }
  return text;
}

/** A collector may answer 200 and still drop spans, and any web server may answer 200. */
function refusalIn(answer: string): Refusal | undefined {
  if (/^\s*</.test(answer)) return { problem: 'answered with a web page. Check the setting hitch.otlp.endpoint.' };
  const rejected = /"rejectedSpans"\s*:\s*"?([1-9]\d*)/.exec(answer)?.[1];
  return rejected ? { problem: `rejected ${rejected} of them. Its own log may say why.` } : undefined;
}

async function post(
  { url, headers, version }: Target,
  spans: object[],
  timeoutMs: number,
): Promise<Refusal | undefined> {
  const signal = AbortSignal.timeout(timeoutMs);
  try {
    const all = new Headers(headers);
    all.set('content-type', 'application/json');
    const body = JSON.stringify(requestOf(spans, version));
    // A redirect would take the headers to another server.
    const response = await fetch(url, { method: 'POST', headers: all, body, redirect: 'manual', signal });
    const { ok, status } = response;
    const answer = await startOf(response).catch(() => '');
    if (ok) return refusalIn(answer);
    return { problem: `answered with status ${status}. ${hintFor(status)}`, passing: PASSING.includes(status) };
  } catch (error) {
    const cause = (error as { cause?: NodeJS.ErrnoException }).cause ?? error;
    const code = (cause as NodeJS.ErrnoException).code;
    const why = signal.aborted
      ? `no answer in ${timeoutMs / 1000} s`
      : typeof code === 'string'
        ? code
        : messageOf(cause);
    const fix = 'Start it, or correct hitch.otlp.endpoint: OTLP over HTTP is usually on port 4318.';
    return { problem: `could not be reached (${why}). ${fix}`, passing: true };
  }
}

/** One request at a time. Spans that could not be delivered go with the next, the oldest giving way. */
export class Exporter {
  private waiting: object[] = [];
  private sending: Promise<void> | undefined;

  /** @param onResult gets what went wrong, in words that follow "the collector", or nothing after a success */
  constructor(
    private readonly target: Target,
    private readonly onResult: (problem?: string) => void,
    private readonly timeoutMs = TIMEOUT_MS,
  ) {}

  add(session: string, result: TurnResult, endedAt: number): void {
    this.waiting = [...this.waiting, spanOf(session, result, endedAt)].slice(-MAX_WAITING);
    void this.flush();
  }

  /** Resolves once nothing waits, or a try has failed. */
  flush(): Promise<void> {
    if (this.waiting.length > 0) this.sending ??= this.send();
    return this.sending ?? Promise.resolve();
  }

  private async send(): Promise<void> {
    let refusal: Refusal | undefined;
    while (this.waiting.length > 0 && !refusal?.passing) {
      const spans = this.waiting.splice(0);
      refusal = await post(this.target, spans, this.timeoutMs);
      if (refusal?.passing) this.waiting = [...spans, ...this.waiting].slice(-MAX_WAITING);
      this.onResult(refusal?.problem);
    }
    this.sending = undefined;
  }
}
