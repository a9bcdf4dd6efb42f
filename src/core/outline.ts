// A short, masked form of a message to or from an agent. The work does not grow with the length of its strings.
import { MASK, withoutCredentials, type Redactor } from './redact';

const MAX_STRING = 300;
const MAX_ITEMS = 20;
const MAX_VALUES = 150;
const MAX_DEPTH = 12;
export const MAX_OUTLINE = 2000;
/** A shorter end that could begin a secret is most likely a word, and gives nothing away. */
const MIN_START = 6;

// A CLI also sends secrets that Hitch was never told, such as the keys that opencode lists with its providers.
const PRIVATE = /(key|token|secret|password|authorization|cookie|credentials?|email|headers|^env|^environment)$/i;
const LABEL = /^(type|subtype|method|sessionUpdate|jsonrpc)$/;
const PIECE = /(delta|chunk)$/i;

export interface Outline {
  text: string;
  /** For a piece of a stream, what kind it is. It has no text: a secret cut into pieces could not be recognised. */
  stream?: string;
}

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

/** Every protocol names its pieces so, within three levels of the top. */
function streamOf(value: unknown, depth = 0): string | undefined {
  if (!isObject(value) || Array.isArray(value) || depth > 2) return undefined;
  for (const [key, item] of Object.entries(value).slice(0, MAX_VALUES)) {
    const isPiece = typeof item === 'string' && LABEL.test(key) && item.length < MAX_STRING && PIECE.test(item);
    const found = isPiece ? item : streamOf(item, depth + 1);
    if (found) return found;
  }
  return undefined;
}

/** Masks first and cuts then, and also masks a secret that the sender has only begun. */
export function shorten(text: string, redactor: Redactor, max: number): string {
  const [safe, held] = redactor.split(text.slice(0, max));
  const shown = withoutCredentials(safe + (held.length < MIN_START ? held : MASK));
  return text.length > max ? `${shown}… [${text.length} characters]` : shown;
}

export function outlineOf(message: unknown, redactor: Redactor): Outline {
  const stream = streamOf(message);
  let left = MAX_VALUES;

  function copy(value: unknown, key: string, depth: number, hidden: boolean): unknown {
    left--;
    if (typeof value === 'string') {
      // The Agent Client Protocol lists variables and headers as { name, value }.
      if (hidden && key !== 'name') return MASK;
      return stream && !LABEL.test(key) ? `[${value.length} characters]` : shorten(value, redactor, MAX_STRING);
    }
    if (!isObject(value)) return value;
    if (depth === MAX_DEPTH) return '…';
    if (Array.isArray(value)) {
      const items = [];
      while (items.length < Math.min(value.length, MAX_ITEMS) && left > 0)
        items.push(copy(value[items.length], key, depth + 1, hidden));
      return items.length < value.length ? [...items, `… [${value.length} items]`] : items;
    }
    const fields: [string, unknown][] = [];
    for (const [name, item] of Object.entries(value)) {
      if (left <= 0) return Object.fromEntries([...fields, ['…', '…']]);
      const shown = name.length > MAX_STRING ? shorten(name, redactor, MAX_STRING) : name;
      fields.push([shown, copy(item, name, depth + 1, hidden || PRIVATE.test(name.slice(-MAX_STRING)))]);
    }
    return Object.fromEntries(fields);
  }

  const text = redactor.text(JSON.stringify(copy(message ?? null, '', 0, false)));
  return { text: text.length > MAX_OUTLINE ? `${text.slice(0, MAX_OUTLINE)}…` : text, stream };
}
