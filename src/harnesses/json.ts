// JSON that a CLI or its model has written, and that may be anything.

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A field of a tool's input, if it is text. */
export function textField(input: Record<string, unknown> | undefined, name: string | undefined): string | undefined {
  const value = name && input?.[name];
  return typeof value === 'string' ? value : undefined;
}
