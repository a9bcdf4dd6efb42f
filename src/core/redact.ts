export const MASK = '[redacted]';
/** Shorter values, like the "none" that a local server takes for a key, would mask ordinary words. */
const MIN_LENGTH = 8;

const formsOf = (secret: string) => [secret, JSON.stringify(secret).slice(1, -1)];

/** Masks the password and the query's values in each address, which are common places for a key. */
export const withoutCredentials = (text: string): string =>
  text.replace(/\b(?:https?|wss?):\/\/[^\s"'<>\\]+/gi, (address) =>
    address.replace(/\/\/[^/?#]*@/, `//${MASK}@`).replace(/([?&][^=&?]+=)[^&#]+/g, `$1${MASK}`),
  );

/** Masks the secrets that it has been told of. */
export class Redactor {
  private secrets: string[] = [];

  add(secret: string): void {
    if (secret.length < MIN_LENGTH) return;
    this.secrets = [...new Set([...this.secrets, ...formsOf(secret)])].sort((a, b) => b.length - a.length);
  }

  /** For one that opens nothing any more. Each known secret costs time on every event. */
  remove(secret: string): void {
    this.secrets = this.secrets.filter((each) => !formsOf(secret).includes(each));
  }

  text(text: string): string {
    return this.secrets.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }

  /** Masks every string in plain data. */
  value<T>(value: T): T {
    if (this.secrets.length === 0) return value;
    if (typeof value === 'string') return this.text(value) as T;
    if (Array.isArray(value)) return value.map((item: unknown) => this.value(item)) as T;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, this.value<unknown>(item)])) as T;
  }

  /** For streamed text: what is safe to show now, and an end that may turn out to begin a secret. */
  split(text: string): [safe: string, held: string] {
    const masked = this.text(text);
    for (let at = Math.max(0, masked.length - (this.secrets[0]?.length ?? 0)); at < masked.length; at++) {
      const end = masked.slice(at);
      if (this.secrets.some((secret) => secret.startsWith(end))) return [masked.slice(0, at), end];
    }
    return [masked, ''];
  }
}
