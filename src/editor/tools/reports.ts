// The editor does not say which version of a text its diagnostics are about. So a language server counts as up to
// date when it has reported on a document after the last change, and has then been quiet for a moment.
import { Disposable, languages, workspace, type TextDocument } from 'vscode';
import { until } from './files';

/** Servers often report syntax first and the rest later. */
const QUIET_MS = 700;
/** How long after a change a first report is waited for. Most kinds of file never get one. */
const REPORT_MS = 6000;

export class Reports {
  /** By the URIs of open documents. */
  private readonly times = new Map<string, { changed: number; reported?: number }>();

  watch(): Disposable {
    for (const document of workspace.textDocuments) this.expect(document);
    return Disposable.from(
      workspace.onDidOpenTextDocument((document) => this.expect(document)),
      workspace.onDidChangeTextDocument(
        ({ document, contentChanges }) => contentChanges.length > 0 && this.expect(document),
      ),
      workspace.onDidCloseTextDocument(({ uri }) => this.times.delete(uri.toString())),
      languages.onDidChangeDiagnostics(({ uris }) => {
        for (const uri of uris) {
          const times = this.times.get(uri.toString());
          if (times) times.reported = Date.now();
        }
      }),
    );
  }

  /** What was reported until now no longer counts. */
  expect({ uri }: TextDocument): void {
    this.times.set(uri.toString(), { changed: Date.now() });
  }

  /**
   * Resolves to whether there is a report on the present text.
   * @param required false waits only for a report that comes at once
   */
  async settled({ uri }: TextDocument, required: boolean, signal: AbortSignal): Promise<boolean> {
    const times = () => this.times.get(uri.toString()) ?? { changed: 0 };
    const isOver = () => {
      const { changed, reported } = times();
      return Date.now() >= (reported ?? changed) + (reported === undefined && required ? REPORT_MS : QUIET_MS);
    };
    return (await until(REPORT_MS + QUIET_MS, signal, isOver)) && times().reported !== undefined;
  }
}
