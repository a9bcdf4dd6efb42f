const escape = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** Literal text, in which a gap between words stands for any gap, since the page wraps lines as it likes. */
export class Query {
  /** Nothing but letters, so that no mark of Markdown can be a part of a match. */
  readonly isWord: boolean;
  private readonly pattern: RegExp;
  private readonly words: RegExp[];

  constructor(text: string, matchCase: boolean) {
    const flags = matchCase ? 'u' : 'iu';
    this.isWord = /^\p{L}+$/u.test(text);
    this.pattern = new RegExp(escape(text).replace(/(?<=\S)\s+(?=\S)/g, '\\s+'), `g${flags}`);
    this.words = (text.match(/[\p{L}\p{N}]+/gu) ?? []).slice(0, 8).map((word) => new RegExp(word, flags));
  }

  /** A quick look at Markdown before it is parsed. It misses only a word that has marks in its middle. */
  mayBeIn(source: string): boolean {
    return this.words.every((word) => word.test(source));
  }

  count(text: string): number {
    let count = 0;
    // The last, failing test leaves the pattern at the start again.
    while (this.pattern.test(text)) count++;
    return count;
  }

  *spans(text: string): Generator<[from: number, to: number]> {
    for (const match of text.matchAll(this.pattern)) yield [match.index, match.index + match[0].length];
  }
}
