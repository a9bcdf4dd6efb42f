import { Marked, type MarkedToken } from 'marked';

const never = () => undefined;

// With these rules off, HTML and `Promise<Result>` are ordinary text. So are link definitions, which would
// otherwise vanish although no other block could use them.
const marked = new Marked({ gfm: true, breaks: true, tokenizer: { html: never, tag: never, def: never } });

export function lex(source: string): MarkedToken[] {
  try {
    return marked.lexer(source) as MarkedToken[];
  } catch {
    // Thousands of nested quotes overflow the parser's stack.
    return [{ type: 'text', raw: source, text: source }];
  }
}

const ENTITIES = new Map(Object.entries({ amp: '&', lt: '<', gt: '>', quot: '"', apos: "'", nbsp: '\u00a0' }));

/** Marked leaves named entities for a browser to read, but its text never passes through one here. */
export function decodeEntities(text: string): string {
  return text.replace(/&(\w+);/g, (entity, name: string) => ENTITIES.get(name) ?? entity);
}

export const isWebLink = (href: string): boolean => /^(?:https?:\/\/|mailto:)/i.test(href);
