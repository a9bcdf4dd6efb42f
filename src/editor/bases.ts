// The version of its file that a document's unsaved text grew from. The disk cannot say: it may be ahead of the editor.
import { Disposable, workspace, type TextDocument, type TextDocumentChangeEvent } from 'vscode';

const MAX_SAVING = 20;

export interface Base {
  text: string;
  /** `text` is a later version than the editor knows of. */
  merged?: true;
  /** A later version that would not merge. */
  refused?: string;
}

type State =
  /** A document's first change is reported before it turns dirty, so the text before it is kept. */
  { dirty: false; text: string; previous?: string } | { dirty: true; base: Base | undefined };

/** A base that is too new would take an agent's edit for the user's deletion. So in doubt there is none. */
export class Bases {
  private readonly states = new WeakMap<TextDocument, State>();
  /** The texts that a document has had since its save began. One of them is written. */
  private readonly saving = new WeakMap<TextDocument, Set<string>>();

  constructor(private readonly onDisk: (document: TextDocument) => Promise<string | undefined>) {}

  of(document: TextDocument): Base | undefined {
    const state = this.states.get(document);
    return state?.dirty ? state.base : undefined;
  }

  willSave(document: TextDocument): void {
    this.saving.set(document, new Set([document.getText()]));
  }

  watch(): Disposable {
    const open = (document: TextDocument) => {
      if (document.uri.scheme === 'file' && !document.isDirty) this.rest(document);
    };
    workspace.textDocuments.forEach(open);
    return Disposable.from(
      workspace.onDidOpenTextDocument(open),
      workspace.onDidChangeTextDocument((event) => event.document.uri.scheme === 'file' && this.change(event)),
      workspace.onDidSaveTextDocument((document) => document.uri.scheme === 'file' && void this.saved(document)),
    );
  }

  private rest(document: TextDocument, previous?: string): void {
    this.states.set(document, { dirty: false, text: document.getText(), previous });
  }

  private change({ document, contentChanges }: TextDocumentChangeEvent): void {
    const [state, changed] = [this.states.get(document), contentChanges.length > 0];
    const saving = this.saving.get(document);
    // A save that failed is never reported.
    if (saving && changed && saving.add(document.getText()).size > MAX_SAVING) this.saving.delete(document);

    const clean = state?.dirty === false ? state : undefined;
    if (!document.isDirty) {
      this.rest(document, changed ? clean?.text : undefined);
    } else if (clean) {
      const text = changed ? clean.text : clean.previous;
      this.states.set(document, { dirty: true, base: text === undefined ? undefined : { text } });
    }
  }

  private async saved(document: TextDocument): Promise<void> {
    const [texts, now] = [this.saving.get(document), document.getText()];
    this.saving.delete(document);
    if (texts?.size === 1) return this.rest(document);

    const unsure: State = { dirty: true, base: undefined };
    this.states.set(document, unsure);
    const text = await this.onDisk(document);
    if (this.states.get(document) !== unsure || text === undefined || (text !== now && !texts?.has(text))) return;
    if (text === document.getText()) this.rest(document);
    else unsure.base = { text };
  }
}
