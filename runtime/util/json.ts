export type Json = null | boolean | number | string | readonly Json[] | { readonly [key: string]: Json };

/** A call's arguments, or another object that is only read. */
export type Fields = Readonly<Record<string, unknown>>;

/** A number that was given as text, and is written as it was spelled: to Slack, `1.50` and `1.5` are two messages. */
export class Numeral {
  constructor(private readonly text: string) {}

  toString(): string {
    return this.text;
  }
}

/** A list or an object. */
export const hasMembers = (value: unknown): value is object =>
  typeof value === "object" && value !== null && !(value instanceof Numeral);

export function isRecord(value: unknown): value is Record<string, unknown> {
  return hasMembers(value) && !Array.isArray(value);
}

/** Reads a key that came from outside, where `constructor` is a name like any other. */
export function own<T>(record: Readonly<Record<string, T>> | undefined, key: string): T | undefined {
  return record !== undefined && Object.hasOwn(record, key) ? record[key] : undefined;
}

/** Writes a key that came from outside, where assigning `__proto__` would lose the value. */
export function setOwn<T>(record: Record<string, T>, key: string, value: NoInfer<T>): void {
  if (key !== "__proto__") record[key] = value;
  else Object.defineProperty(record, key, { value, enumerable: true, writable: true, configurable: true });
}

export function mapValues<T, U>(
  record: Readonly<Record<string, T>>,
  change: (value: T, key: string) => U,
): Record<string, U> {
  const changed: Record<string, U> = {};
  for (const key of Object.keys(record)) setOwn(changed, key, change(record[key] as T, key));
  return changed;
}
