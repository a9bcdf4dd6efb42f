// Comments on changed lines: the user's, and those of a second opinion. Each session's journal holds them; the threads are a view of that.
import { join, relative } from 'node:path';
import {
  CommentMode,
  comments,
  CommentThreadCollapsibleState,
  Range,
  workspace,
  type Comment,
  type CommentController,
  type CommentReply,
  type CommentThread,
  type TextDocument,
} from 'vscode';
import { lstat } from '../changes/disk';
import type { ReviewComment } from '../core/journal';
import { serial } from '../core/serial';
import { isInside } from '../runtime/paths';
import { locate, promptOf } from '../sessions/comments';
import type { Session } from '../sessions/session';
import type { Hitch } from './hitch';
import type { InlineModel } from './inline/model';
import type { Pending } from './pending';
import { pathOf, showsChanges, uriOf } from './uris';

interface Shown {
  session: Session;
  comment: ReviewComment;
  thread: CommentThread;
}

const keyOf = (session: Session, comment: ReviewComment) => JSON.stringify([session.id, comment]);
const linesIn = (document: TextDocument | undefined) => document?.getText().split(/\r?\n/) ?? [];

/** The file may be gone, or no longer be text. */
const documentAt = async (path: string) =>
  lstat(path) && Promise.resolve(workspace.openTextDocument(uriOf(path))).catch(() => undefined);

export class Comments {
  private controller: CommentController | undefined;
  private readonly shown = new Map<string, Shown>();
  private readonly inTurn = serial();
  private commentable = '';

  constructor(
    private readonly hitch: Hitch,
    private readonly pending: Pending,
    private readonly inline: InlineModel,
  ) {
    const sync = () => hitch.background(this.sync());
    hitch.own(
      pending.changed.on(() => this.offer()),
      hitch.sessions.changed.on(sync),
      workspace.onDidRenameFiles(({ files }) =>
        files.forEach(({ oldUri, newUri }) => this.follow(pathOf(oldUri), pathOf(newUri))),
      ),
      { dispose: () => this.controller?.dispose() },
    );
  }

  /** The sessions with comments to send. */
  sessions(): Session[] {
    return this.hitch.sessions.list().filter(({ summary }) => summary.comments);
  }

  async add({ thread, text }: CommentReply): Promise<void> {
    const document = await workspace.openTextDocument(thread.uri);
    const path = pathOf(thread.uri);
    const { start, end } = thread.range ?? new Range(0, 0, 0, 0);
    // Of several sessions that changed the file, the one that changed these lines.
    const { stops } = await this.inline.of(document);
    const hit = stops.find((stop) => stop.start <= end.line && start.line < Math.max(stop.end, stop.start + 1));
    const session = (hit?.target ?? this.pending.at(path)[0])?.session ?? this.hitch.sessions.list()[0];
    if (!session) throw new Error('There is no session to send this comment to. Start one in the chat.');
    if (text.trim()) {
      // A selection of whole lines ends at the start of the next.
      const last = end.line > start.line && end.character === 0 ? end.line - 1 : end.line;
      const comment = {
        path,
        line: start.line,
        quote: linesIn(document).slice(start.line, last + 1),
        text: text.trim(),
      };
      session.setComments([...session.journal.transcript.comments, comment]);
    }
    thread.dispose();
  }

  /** Takes a thread or its comment, as the editor's menus pass them. */
  edit(argument: unknown, editing: boolean): void {
    const shown = this.find(argument);
    if (shown) shown.thread.comments = [this.bodyOf(shown.comment, editing)];
  }

  /** Without `text`, or with none left, deletes the comment. */
  replace(argument: unknown, text = ''): void {
    const shown = this.find(argument);
    if (!shown) return;
    const { session, comment } = shown;
    const changed = text.trim() ? { ...comment, text: text.trim() } : [];
    const all = session.journal.transcript.comments;
    session.setComments(all.flatMap((other) => (keyOf(session, other) === keyOf(session, comment) ? changed : other)));
    if (text.trim() === comment.text) this.edit(shown.thread, false);
  }

  sessionOf(argument: unknown): Session | undefined {
    return this.find(argument)?.session;
  }

  /** Empties the session's comments into a prompt, with the line numbers of today. @param only a thread, to take that alone */
  async take(session: Session, only?: unknown): Promise<string> {
    const { comments: all, folders } = session.journal.transcript;
    const meant = this.find(only)?.comment;
    const comments = all.filter((comment) => !meant || keyOf(session, comment) === keyOf(session, meant));
    const placed = [];
    for (const comment of comments) {
      const line = this.shown.get(keyOf(session, comment))?.thread.range?.start.line ?? comment.line;
      placed.push(locate({ ...comment, line }, linesIn(await documentAt(comment.path))));
    }
    session.setComments(session.journal.transcript.comments.filter((comment) => !comments.includes(comment)));
    return promptOf(placed, folders);
  }

  private follow(from: string, to: string): void {
    for (const session of this.sessions()) {
      const { comments } = session.journal.transcript;
      const moved = (comment: ReviewComment) =>
        isInside(from, comment.path) ? { ...comment, path: join(to, relative(from, comment.path)) } : comment;
      if (comments.some(({ path }) => isInside(from, path))) session.setComments(comments.map(moved));
    }
  }

  private find(argument: unknown): Shown | undefined {
    return [...this.shown.values()].find(({ thread }) => thread === argument || thread.comments[0] === argument);
  }

  private bodyOf({ text, by = 'You', severity }: ReviewComment, editing = false): Comment {
    const mode = editing ? CommentMode.Editing : CommentMode.Preview;
    return { body: text, mode, author: { name: by }, label: severity ? `${severity} · not sent yet` : 'not sent yet' };
  }

  /** Made late, since a controller makes the editor keep room for its gutter. */
  private control(): CommentController {
    this.controller ??= comments.createCommentController('hitch.comments', 'Hitch');
    this.controller.options = { placeHolder: 'What should the agent do about these lines?' };
    return this.controller;
  }

  private offer(): void {
    const paths = this.pending.paths().join('\n');
    if (paths === this.commentable) return;
    this.commentable = paths;
    // Setting it anew makes the editor ask again.
    this.control().commentingRangeProvider = {
      provideCommentingRanges: ({ uri, lineCount }) =>
        showsChanges(uri) && this.pending.at(pathOf(uri)).length > 0 ? [new Range(0, 0, lineCount - 1, 0)] : [],
    };
  }

  private sync(): Promise<void> {
    const run = async () => {
      const wanted = new Map(
        this.sessions().flatMap((session) =>
          session.journal.transcript.comments.map(
            (comment) => [keyOf(session, comment), { session, comment }] as const,
          ),
        ),
      );
      for (const [key, { thread }] of this.shown) {
        if (wanted.has(key)) continue;
        thread.dispose();
        this.shown.delete(key);
      }
      for (const [key, { session, comment }] of wanted) {
        if (!this.shown.has(key)) this.shown.set(key, { session, comment, thread: await this.show(comment) });
      }
    };
    return this.inTurn(run);
  }

  private async show(comment: ReviewComment): Promise<CommentThread> {
    const { line, outdated } = locate(comment, linesIn(await documentAt(comment.path)));
    const range = new Range(line, 0, line + Math.max(0, comment.quote.length - 1), comment.quote.at(-1)?.length ?? 0);
    const thread = this.control().createCommentThread(uriOf(comment.path), range, [this.bodyOf(comment)]);
    thread.label = `${comment.by ? 'Second opinion' : 'Comment for the agent'}${outdated ? ', on lines that have since changed' : ''}`;
    thread.canReply = false;
    thread.collapsibleState = CommentThreadCollapsibleState.Expanded;
    return thread;
  }
}
