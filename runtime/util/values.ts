import { isRecord, own, setOwn } from "./json.js";

/** One text for equal values, whatever the order of their keys. */
export function canonical(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(",")}]`;
  if (!isRecord(value)) return JSON.stringify(value) ?? "null";
  const keys = Object.keys(value).sort();
  return `{${keys.map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`).join(",")}}`;
}

export const jsonBytes = (value: unknown): number => Buffer.byteLength(JSON.stringify(value) ?? "null");

/** Changes each member of a list or an object, and gives the same value back where nothing changed. */
export function mapMembers(value: unknown, change: (member: unknown, key: string | number) => unknown): unknown {
  if (Array.isArray(value)) {
    const items = value.map((item, index) => change(item, index));
    return items.every((item, index) => item === value[index]) ? value : items;
  }
  if (!isRecord(value)) return value;
  let fields = value;
  for (const key of Object.keys(value)) {
    const member = change(value[key], key);
    if (member === value[key]) continue;
    if (fields === value) fields = { ...value };
    setOwn(fields, key, member);
  }
  return fields;
}

/** Plain JSON: each bigint becomes a decimal string. */
export function toJson<T>(value: T): T {
  return (typeof value === "bigint" ? String(value) : mapMembers(value, toJson)) as T;
}

/** A copy with `member` at a path of field names. Objects on the way are created. */
export function withField(value: unknown, path: readonly string[], member: unknown): Record<string, unknown> {
  const [key = "", ...rest] = path;
  const record = isRecord(value) ? value : {};
  return { ...record, [key]: rest.length === 0 ? member : withField(own(record, key), rest, member) };
}

/** The entry for a key, made on first use. */
export function cached<K, V>(
  cache: { get(key: K): V | undefined; set(key: K, value: V): unknown },
  key: K,
  make: () => V,
): V {
  let value = cache.get(key);
  if (value === undefined) {
    value = make();
    cache.set(key, value);
  }
  return value;
}
