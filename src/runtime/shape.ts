// A damaged line may still be JSON. This tells whether a record has the fields that its readers rely on, quickly
// enough for every line of a long log.
type Shape = 'string' | 'number' | 'array' | ((value: unknown) => boolean) | { [field: string]: Shape };

export type Shapes<T extends { type: string }> = Partial<Record<T['type'], Shape>>;

export function fits(value: unknown, shape: Shape): boolean {
  if (typeof shape === 'function') return shape(value);
  if (typeof shape === 'string') return shape === 'array' ? Array.isArray(value) : typeof value === shape;
  if (typeof value !== 'object' || value === null) return false;
  for (const field in shape) if (!fits((value as Record<string, unknown>)[field], shape[field] ?? {})) return false;
  return true;
}

/** A type without a shape passes, since a later version may have added it. */
export function hasShape(record: object, shapes: Partial<Record<string, Shape>>): boolean {
  return 'type' in record && typeof record.type === 'string' && fits(record, shapes[record.type] ?? {});
}
