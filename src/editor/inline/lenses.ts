// The line of actions above each hunk.
import { CodeLens, EventEmitter, languages, Range, window, type CodeLensProvider, type TextDocument } from 'vscode';
import { plural } from '../../core/plural';
import type { Session } from '../../sessions/session';
import type { Hitch } from '../hitch';
import { REVIEW_SCHEME } from '../uris';
import { lineCounts, notesOf } from '../words';
import { isInvisible } from './decorations';
import type { Stop } from './marks';
import { lineOf, nearScreen, type InlineModel } from './model';
import { idOf, type RemovedLines } from './removed-lines';

const REMINDER_MS = 1500;

const nameOf = ({ title }: Session) => (title.length > 24 ? `${title.slice(0, 23)}…` : title);

function factsOf(stop: Stop, document: TextDocument): string[] {
  const { file } = stop.target;
  const facts = !stop.parts
    ? [...(file.kind === 'added' && !file.from ? ['new file'] : []), ...notesOf(file), lineCounts(file)]
    : [file.notes.length === 0 && isInvisible(stop, document) && 'line ending or encoding'];
  return [...facts, stop.conflict && '$(warning) edited since', stop.unknown && '$(warning) author unknown'].filter(
    (fact): fact is string => Boolean(fact),
  );
}

export class Lenses implements CodeLensProvider {
  private readonly changes = new EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.changes.event;
  private timer: NodeJS.Timeout | undefined;

  constructor(
    hitch: Hitch,
    private readonly model: InlineModel,
    private readonly removed: RemovedLines,
  ) {
    const update = () => {
      this.changes.fire();
      // An editor that loses the focus drops the request that it was about to make.
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.changes.fire(), REMINDER_MS);
    };
    hitch.own(
      languages.registerCodeLensProvider([{ scheme: 'file' }, { scheme: REVIEW_SCHEME }], this),
      model.changed.on(update),
      removed.toggled.on(update),
      { dispose: () => clearTimeout(this.timer) },
    );
  }

  async provideCodeLenses(document: TextDocument): Promise<CodeLens[]> {
    const { stops } = await this.model.of(document);
    const { uri } = document;
    // Lenses belong to the document, which a split editor shows in two places.
    const editors = window.visibleTextEditors.filter((editor) => editor.document === document);
    const near = new Set(
      (editors.length > 0 ? editors : [undefined]).flatMap((editor) => nearScreen(stops, editor).marks),
    );
    const targets = [...new Set(stops.map(({ target }) => target))];
    const lens = (line: number, title: string, command: string, tooltip: string, ...args: unknown[]) =>
      new CodeLens(new Range(line, 0, line, 0), {
        title,
        command: `hitch.${command}`,
        tooltip,
        arguments: [uri, ...args],
      });

    // Permissions and the like belong to no hunk.
    const notes = targets.flatMap((target) => {
      const byHunk = stops.some((stop) => stop.target === target && stop.parts);
      const text = byHunk && notesOf(target.file).join(' · ');
      return text ? lens(0, `$(info) ${text}`, 'openDiff', 'Open the diff', target.session.id) : [];
    });
    const actions = stops.flatMap((stop, index) => {
      if (!near.has(stop)) return [];
      const [line, id, { session }] = [lineOf(stop, document), idOf(stop), stop.target];
      const what = stop.parts ? 'this hunk' : 'the change to this file';
      const place = stops.length > 1 && `${index + 1} of ${stops.length}`;
      const about = [place, ...factsOf(stop, document), targets.length > 1 && nameOf(session)]
        .filter(Boolean)
        .join(' · ');
      // Two sessions' actions in full would run off the screen.
      const shared = [stops[index - 1], stops[index + 1]].some((other) => other?.start === stop.start);
      const verb = this.removed.threadOf(document, stop) ? 'Hide' : 'Show';
      const lines =
        stop.removed.length > 0 && !isInvisible(stop, document) && plural(stop.removed.length, 'removed line');
      const decisions = [
        lens(line, 'Keep', 'keepHunk', session.copy ? `Apply ${what} to your files` : `Mark ${what} as reviewed`, id),
        lens(line, 'Undo', 'undoHunk', `Take ${what} back${session.copy ? ', in the copy' : ''}`, id),
      ];
      if (shared) return [...decisions, lens(line, nameOf(session), 'openDiff', about, session.id)];
      return [
        ...decisions,
        lens(line, 'Comment', 'commentOnHunk', 'Write a comment for the agent', id),
        ...(lines ? [lens(line, `${verb} ${lines}`, 'toggleRemoved', `${verb} them in place`, id)] : []),
        ...(about ? [lens(line, about, 'openDiff', 'Open the diff', session.id)] : []),
      ];
    });
    return [...notes, ...actions];
  }
}
