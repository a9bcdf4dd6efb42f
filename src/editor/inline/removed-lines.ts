// Opens a hunk's removed lines in place. A comment thread is the only stable way to make room between two lines.
import {
  CommentMode,
  comments,
  CommentThreadCollapsibleState,
  MarkdownString,
  Range,
  type CommentController,
  type CommentThread,
  type TextDocument,
} from 'vscode';
import { Emitter } from '../../core/emitter';
import { plural } from '../../core/plural';
import type { Hitch } from '../hitch';
import type { Stop } from './marks';
import type { InlineModel } from './model';

const MAX_LINES = 1000;
const STYLE = 'color:var(--vscode-editor-foreground);background-color:var(--vscode-diffEditor-removedTextBackground);';

/** Names a stop across edits and reloads of its marks. */
export const idOf = ({ target, parts }: Stop): string => JSON.stringify([target.session.id, parts?.[0]]);

function bodyOf(removed: string[]): MarkdownString {
  const escape = (line: string) => line.slice(0, 1000).replace(/[&<>"$\\]/g, (sign) => `&#${sign.charCodeAt(0)};`);
  // The sign stays, since high contrast drops the red.
  const rows = removed.slice(0, MAX_LINES).map((line) => `<span style="${STYLE}">- ${escape(line)}</span>`);
  if (removed.length > MAX_LINES) rows.push(`The diff has the other ${plural(removed.length - MAX_LINES, 'line')}.`);
  return Object.assign(new MarkdownString(`<pre>${rows.join('\n')}</pre>`), { supportHtml: true });
}

export class RemovedLines {
  readonly toggled = new Emitter();
  private controller: CommentController | undefined;
  private readonly open = new Map<CommentThread, { document: TextDocument; id: string; text: string }>();

  constructor(hitch: Hitch, model: InlineModel) {
    const closeOutdated = (changed: TextDocument) => {
      for (const [thread, { document, id, text }] of this.open) {
        const isSame = (stop: Stop) => idOf(stop) === id && stop.removed.join('\n') === text;
        if (document === changed && !model.known(document).stops.some(isSame)) this.close(thread);
      }
    };
    hitch.own(model.changed.on(closeOutdated), { dispose: () => this.controller?.dispose() });
  }

  threadOf(document: TextDocument, stop: Stop): CommentThread | undefined {
    return [...this.open].find(([, open]) => open.document === document && open.id === idOf(stop))?.[0];
  }

  toggle(document: TextDocument, stop: Stop): void {
    const open = this.threadOf(document, stop);
    if (open) this.close(open);
    // One that was folded by its own button opens again.
    if (open?.collapsibleState === CommentThreadCollapsibleState.Expanded) return;
    this.controller ??= comments.createCommentController('hitch.removed', 'Hitch: removed lines');
    const above = Math.max(0, stop.start - 1);
    const comment = { body: bodyOf(stop.removed), mode: CommentMode.Preview, author: { name: '' } };
    const thread = this.controller.createCommentThread(document.uri, new Range(above, 0, above, 0), [comment]);
    thread.label = `${plural(stop.removed.length, 'line')} removed`;
    thread.canReply = false;
    thread.collapsibleState = CommentThreadCollapsibleState.Expanded;
    this.open.set(thread, { document, id: idOf(stop), text: stop.removed.join('\n') });
    this.toggled.fire();
  }

  private close(thread: CommentThread): void {
    thread.dispose();
    this.open.delete(thread);
    this.toggled.fire();
  }
}
