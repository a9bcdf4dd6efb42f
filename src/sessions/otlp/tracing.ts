// Sends each turn to the user's own OpenTelemetry collector, if the settings name one. No turn waits for any of this.
import { failureOf, type Failure } from '../../core/failure';
import { withoutCredentials } from '../../core/redact';
import { within } from '../../runtime/time';
import type { SessionHost } from '../host';
import type { TurnResult } from '../result';
import type { Exporter } from './exporter';
import { targetOf } from './target';

/** VS Code gives an extension 5 s to deactivate, and ending the agents may have taken four. */
const CLOSE_MS = 700;

export interface TracingOptions {
  /** The settings hitch.otlp.*, as the user wrote them. */
  settings(): { endpoint: unknown; headers: unknown };
  /** Hitch's. */
  version: string;
  /** Called once for the same settings, however many spans fail. */
  tell(problem: Pick<Failure, 'message' | 'fixes'>): void;
}

/** All that belongs to one value of the settings and their secrets. */
interface Setup {
  key: string;
  exporter: Promise<Exporter | Failure>;
  told: boolean;
}

export class Tracing {
  /** For a diagnosis. */
  status = 'off';
  private setup: Promise<Setup | undefined> = Promise.resolve(undefined);

  constructor(
    private readonly host: Pick<SessionHost, 'profiles' | 'redactor' | 'log'>,
    private readonly options: TracingOptions,
  ) {
    this.configure();
  }

  /**
   * Call when the settings or a secret change. A fault waits for a turn to be told, since the settings editor saves
   * an address while it is being typed. Secrets are read now, since that no longer works once the window is closing.
   */
  configure(): void {
    const written = this.options.settings();
    const isOff = written.endpoint === undefined || written.endpoint === null || written.endpoint === '';
    this.setup = this.setup.then(async (last) => {
      if (isOff) return void (this.status = 'off');
      const target = await targetOf(written, (secret) => this.host.profiles.lookUp(secret)).catch(failureOf);
      const key = JSON.stringify(['url' in target ? undefined : written, target]);
      if (key === last?.key) return last;
      this.status = 'url' in target ? `${withoutCredentials(target.url)}, nothing sent yet` : target.message;
      const setup: Setup = {
        key,
        told: false,
        exporter: 'url' in target ? this.load(target, () => setup).catch(failureOf) : Promise.resolve(target),
      };
      return setup;
    });
  }

  record(session: string, result: TurnResult): void {
    const endedAt = Date.now();
    void this.setup.then(async (setup) => {
      if (!setup) return;
      const exporter = await setup.exporter;
      if ('add' in exporter) exporter.add(session, this.host.redactor.value(result), endedAt);
      else this.fail(setup, exporter);
    });
  }

  /** Gives the last spans a moment to leave. */
  async close(): Promise<void> {
    const flush = async () => {
      const exporter = await (await this.setup)?.exporter;
      if (exporter && 'flush' in exporter) await exporter.flush();
    };
    await within(CLOSE_MS, flush());
  }

  private async load(target: { url: string; headers: Record<string, string> }, setup: () => Setup): Promise<Exporter> {
    const { Exporter } = await import('./exporter');
    const url = withoutCredentials(target.url);
    this.host.log.info(`Each turn is sent as an OpenTelemetry span to ${url}`);
    return new Exporter({ ...target, version: this.options.version }, (problem) => {
      void this.setup.then((current) => {
        // The user has changed the settings meanwhile, so this says nothing of them.
        if (current !== setup()) return;
        if (problem) return this.fail(current, { message: `The collector at ${url} ${problem}` });
        this.status = `${url}, the last span was delivered`;
        this.host.log.debug(`OpenTelemetry: ${this.status}`);
      });
    });
  }

  private fail(setup: Setup, { message, fixes }: Pick<Failure, 'message' | 'fixes'>): void {
    this.status = message;
    const text = this.host.redactor.text(`Hitch could not send its OpenTelemetry spans. ${message}`);
    this.host.log[setup.told ? 'debug' : 'warn'](text);
    if (!setup.told) this.options.tell({ message: text, fixes });
    setup.told = true;
  }
}
