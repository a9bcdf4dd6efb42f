// The race board: one editor tab, which shows a race or the form for a new one.
import { commands, Uri, ViewColumn, window, type WebviewPanel } from 'vscode';
import type { BoardRequest, BoardState, EntryAction, FormState, RacePlan } from '../../core/board';
import { messageOf } from '../../core/failure';
import type { RaceRecord } from '../../core/race';
import { titleOf } from '../../core/wording';
import { showError } from '../chat-page';
import { requireTrust, type Hitch } from '../hitch';
import type { Pending } from '../pending';
import { loadPage } from '../webview-html';
import { plain } from '../words';
import { formOf, historyOf, outcomeOf, viewOf } from './state';

const BOARD = 'hitch.board';
const DRAW_MS = 100;

const ENTRY_COMMANDS: Record<Exclude<EntryAction, 'stop'>, string> = {
  diff: 'hitch.reviewAll',
  open: 'hitch.openSession',
  apply: 'hitch.keepAll',
  unapply: 'hitch.undoApply',
};
const RACE_COMMANDS = {
  stop: 'hitch.stopRace',
  export: 'hitch.exportRace',
  again: 'hitch.race',
  discard: 'hitch.discardRace',
};

export class Board {
  /** The id of the race that it shows. */
  shown: string | undefined;
  private panel: WebviewPanel | undefined;
  private form: FormState | undefined;
  private problem: string | undefined;
  private sent = '';
  private timer: NodeJS.Timeout | undefined;
  /** Those that the user started here. An API caller gets its results itself. */
  private readonly started = new Set<string>();

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
  ) {
    const draw = () => this.drawSoon();
    hitch.front.panel(BOARD, {
      deserializeWebviewPanel: async (panel, saved: { race?: string } | undefined) => {
        if (this.panel) return void panel.dispose();
        this.adopt(panel);
        await hitch.loaded;
        if (hitch.races.get(saved?.race)) this.turnTo(saved?.race);
        else await this.loadForm().catch(showError);
      },
    });
    hitch.own(
      hitch.races.changed.on(draw),
      hitch.sessions.changed.on(draw),
      pending.changed.on(draw),
      hitch.races.ended.on((record) => hitch.background(this.announce(record))),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  show(id: string): void {
    this.reveal();
    this.turnTo(id);
  }

  /** @param like a race to run again */
  async showForm(like?: RaceRecord): Promise<void> {
    requireTrust();
    this.hitch.placeOf();
    this.reveal();
    await this.loadForm(like);
  }

  private reveal(): void {
    if (this.panel) this.panel.reveal();
    else this.adopt(window.createWebviewPanel(BOARD, 'Race', ViewColumn.Active, { retainContextWhenHidden: true }));
  }

  private turnTo(id: string | undefined): void {
    [this.shown, this.form, this.problem] = [id, undefined, undefined];
    this.draw();
  }

  private async loadForm(like?: RaceRecord): Promise<void> {
    this.turnTo(undefined);
    requireTrust();
    await this.hitch.loaded;
    this.form = await formOf(this.hitch, this.hitch.placeOf().home, like);
    this.draw();
  }

  private adopt(panel: WebviewPanel): void {
    const { extensionUri } = this.hitch.context;
    this.panel = panel;
    panel.iconPath = {
      light: Uri.joinPath(extensionUri, 'media', 'tab-light.svg'),
      dark: Uri.joinPath(extensionUri, 'media', 'tab-dark.svg'),
    };
    loadPage(panel.webview, extensionUri, 'board', 'Hitch race board');
    panel.webview.onDidReceiveMessage((request: BoardRequest) => void this.receive(request).catch(showError));
    panel.onDidDispose(() => (this.panel = this.shown = undefined));
  }

  private async receive(request: BoardRequest): Promise<unknown> {
    const race = this.shown;
    switch (request.type) {
      case 'ready':
        this.sent = '';
        return this.draw();
      case 'start':
        return this.start(request.plan);
      case 'show':
        return this.turnTo(request.id);
      case 'race':
        return commands.executeCommand(RACE_COMMANDS[request.action], { race });
      case 'compare':
        return commands.executeCommand('hitch.compareEntries', ...request.sessions);
      case 'entry':
        if (request.action === 'stop') return this.hitch.races.running(race ?? '')?.stop(request.session);
        if (request.action === 'apply' && !(await this.mayApply(request.session))) return;
        return commands.executeCommand(ENTRY_COMMANDS[request.action], request.session);
    }
  }

  /** Two answers to one task seldom belong in the same files. */
  private async mayApply(id: string): Promise<boolean> {
    const other = this.hitch.races.get(this.shown)?.entries.find(({ applied, session }) => applied && session !== id);
    if (!other) return true;
    const detail = 'This one would be merged on top of it. To replace it, use its Undo Apply first.';
    const text = `The work of ${other.name} is in your files already.`;
    return (await window.showWarningMessage(text, { modal: true, detail }, 'Apply Both')) !== undefined;
  }

  private start(plan: RacePlan): void {
    // The key was pressed twice, or held.
    if (this.shown) return;
    try {
      requireTrust();
      const { id, finishers } = this.hitch.races.start(plan, this.hitch.placeOf());
      this.started.add(id);
      this.hitch.background(finishers);
      this.turnTo(id);
    } catch (error) {
      this.problem = messageOf(error);
      this.draw();
    }
  }

  private async announce(record: RaceRecord): Promise<void> {
    if (!this.started.delete(record.id) || (this.panel?.visible && this.shown === record.id)) return;
    const text = `The race "${titleOf(record.prompt)}" has ended: ${outcomeOf(record)}.`;
    if (await window.showInformationMessage(plain(text), 'Show')) this.show(record.id);
  }

  private drawSoon(): void {
    if (this.panel) this.timer ??= setTimeout(() => this.draw(), DRAW_MS);
  }

  private draw(): void {
    const { hitch, panel, problem } = this;
    clearTimeout(this.timer);
    this.timer = undefined;
    if (!panel) return;
    const record = hitch.races.get(this.shown);
    if (this.shown && !record) return void panel.dispose();
    const shown = record ? { race: viewOf(hitch, this.pending, record) } : { form: this.form, problem };
    const state: BoardState = hitch.host.redactor.value({ ...shown, ...historyOf(hitch) });
    const text = JSON.stringify(state);
    if (text === this.sent) return;
    this.sent = text;
    panel.title = record ? `Race: ${titleOf(state.race?.prompt ?? '', 24)}` : 'New Race';
    void panel.webview.postMessage(state);
  }
}
