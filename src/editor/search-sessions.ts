// The quick pick that searches all sessions of the workspace as the user types.
import { setTimeout as sleep } from 'node:timers/promises';
import { window, type QuickPick, type QuickPickItem } from 'vscode';
import { plural } from '../core/plural';
import { SessionSearch, type Finding } from '../sessions/search';
import type { Hitch } from './hitch';
import type { Parts } from './parts';
import { ageOf } from './words';

const TYPING_MS = 120;
const REDRAW_MS = 200;
const MAX_HITS = 100;

type Row = QuickPickItem & { finding?: Finding; opensLog?: true };

/** A quick pick draws `$(name)` as an icon. */
const literal = (text: string) => text.replaceAll('$(', '$\u200b(');

const rowOf = ({ session, hit }: Finding): Row => ({
  label: literal(session.title),
  description: [hit?.place, ageOf(session.summary.updatedAt)].filter(Boolean).join(' · '),
  detail: hit?.row === undefined ? undefined : literal(hit.snippet),
  alwaysShow: true,
  finding: { session, hit },
});

const note = (label: string, detail?: string): Row => ({ label, detail, alwaysShow: true });

class SearchBox {
  readonly pick: QuickPick<Row> = window.createQuickPick();
  private readonly search: SessionSearch;
  private readonly logged = new Set<string>();
  private readonly loaded: Promise<void>;
  private running = new AbortController();

  constructor(private readonly hitch: Hitch) {
    this.search = new SessionSearch(hitch.host.redactor);
    this.loaded = hitch.reload();
    this.pick.placeholder = 'Search the titles, prompts, answers and tool calls of all sessions';
    this.pick.matchOnDetail = true;
    this.pick.onDidChangeValue(() => this.restart());
  }

  restart(): void {
    this.running.abort();
    const { signal } = (this.running = new AbortController());
    this.pick.busy = true;
    const run = this.run(this.pick.value.trim(), signal);
    this.hitch.background(run.catch((error: Error) => signal.aborted || Promise.reject(error)));
  }

  dispose(): void {
    this.running.abort();
    this.pick.dispose();
  }

  private async run(query: string, signal: AbortSignal): Promise<void> {
    await Promise.all([this.loaded, query && sleep(TYPING_MS)]);
    signal.throwIfAborted();
    const sessions = this.hitch.sessions.list().filter(({ ephemeral }) => !ephemeral);
    sessions.sort((a, b) => b.summary.updatedAt - a.summary.updatedAt);
    const rows = query ? [] : sessions.slice(0, MAX_HITS).map((session) => rowOf({ session }));
    const problems: string[] = [];
    const drawing = setInterval(() => signal.aborted || this.draw(rows), REDRAW_MS);
    try {
      for await (const finding of this.search.find(sessions, query, signal)) {
        if (finding.problem) problems.push(finding.problem);
        if (finding.hit && rows.push(rowOf(finding)) === MAX_HITS) break;
      }
    } finally {
      clearInterval(drawing);
    }
    signal.throwIfAborted();
    if (sessions.length === 0) rows.push(note('This workspace has no sessions yet'));
    else if (rows.length === 0) rows.push(note('No session has all of these words'));
    else if (query && rows.length === MAX_HITS)
      rows.push(note(`These are the latest ${MAX_HITS}. Type more to narrow them`));
    if (problems.length > 0) rows.push(this.warning(problems));
    this.draw(rows);
    this.pick.busy = false;
  }

  private warning(problems: string[]): Row {
    for (const problem of problems) {
      if (!this.logged.has(problem)) this.hitch.host.log.warn(`Search: ${problem}`);
      this.logged.add(problem);
    }
    const label = `$(warning) ${plural(problems.length, 'session')} could not be searched in full`;
    return { ...note(label, 'Damaged, or written by a newer Hitch. Choose this to see the log'), opensLog: true };
  }

  /** Hits that come late must not move the row that the user is on. */
  private draw(rows: Row[]): void {
    const { pick } = this;
    if (rows.length === pick.items.length && rows[0] === pick.items[0]) return;
    const active = pick.activeItems.filter((row) => rows.includes(row));
    pick.items = [...rows];
    if (active.length > 0) pick.activeItems = active;
  }
}

export async function searchSessions({ hitch, view }: Parts): Promise<void> {
  const box = new SearchBox(hitch);
  const { pick } = box;
  const row = await new Promise<Row | undefined>((resolve) => {
    pick.onDidHide(() => resolve(undefined));
    pick.onDidAccept(() => {
      const [row] = pick.selectedItems;
      if (row?.finding ?? row?.opensLog) resolve(row);
    });
    pick.show();
    box.restart();
  });
  box.dispose();
  if (row?.opensLog) hitch.output.show();
  if (!row?.finding) return;
  const { session, hit } = row.finding;
  const page = await view.open(session);
  if (hit?.row !== undefined) page.deliver({ type: 'find', query: hit.match, row: hit.row });
}
