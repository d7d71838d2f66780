import { hash } from "node:crypto";

/** Orders by code unit, so that output is the same in every locale. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);

export const digest = (content: string | Buffer, length: number): string => hash("sha256", content).slice(0, length);

export const unique = <T>(items: Iterable<T>): T[] => [...new Set(items)];

/** The values without those whose JSON repeats another's. */
export function distinct<T>(values: readonly T[]): T[] {
  return values.length > 1 ? [...new Map(values.map((value) => [JSON.stringify(value), value])).values()] : [...values];
}

/** 1234 becomes 1,234. `toLocaleString` takes 25 ms to load its tables. */
export const grouped = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ",");

export const counted = (count: number, noun: string): string => `${grouped(count)} ${noun}${count === 1 ? "" : "s"}`;

export const isEmpty = (record: object): boolean => Object.keys(record).length === 0;

/** For optional keys, which are left out rather than left empty. */
export function unlessEmpty<T extends object>(value: T): T | undefined {
  return isEmpty(value) ? undefined : value;
}

/** The record without its undefined values, so that spreading it overwrites nothing by accident. */
export function defined<T extends object>(record: T): T {
  const result = {} as T;
  for (const key in record) if (record[key] !== undefined) result[key] = record[key];
  return result;
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, T[]> {
  const groups = new Map<K, T[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export function append<K, T>(groups: Map<K, T[]>, key: K, item: T): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

/** Claims `name`, or the first of `name2`, `name3` and so on that is free. */
export function claim(taken: Set<string>, name: string, separator = ""): string {
  let candidate = name;
  for (let number = 2; taken.has(candidate); number++) candidate = `${name}${separator}${number}`;
  taken.add(candidate);
  return candidate;
}

/** A few of many, for a message. */
export function sample(items: readonly string[], most = 12): string {
  return items.slice(0, most).join(", ") + (items.length > most ? ` and ${items.length - most} more` : "");
}

/** Remembers each answer. Past a bound it forgets them all, since `--watch` runs for days. */
export function memoised<K, V>(compute: (key: K) => V): (key: K) => V {
  const known = new Map<K, V>();
  return (key) => {
    let value = known.get(key);
    if (value === undefined) {
      if (known.size > 50_000) known.clear();
      value = compute(key);
      known.set(key, value);
    }
    return value;
  };
}
