import { refName, type SchemaTable } from "../../../runtime/contract/schema/schema.js";
import { own } from "../../../runtime/util/json.js";
import { append } from "../../support/util.js";

/** Deep equality of JSON. `onRef` hears of each reference on the way, and says whether it counts as equal. */
function isEqual(a: unknown, b: unknown, onRef: (name: string) => boolean): boolean {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  if (Array.isArray(a) !== Array.isArray(b)) return false;
  const [old, now] = [a as Record<string, unknown>, b as Record<string, unknown>];
  const keys = Object.keys(old);
  if (keys.length !== Object.keys(now).length) return false;
  if (typeof old.$ref === "string" && !onRef(refName(old.$ref))) return false;
  return keys.every((key) => Object.hasOwn(now, key) && isEqual(old[key], now[key], onRef));
}

export const isSameJson = (a: unknown, b: unknown): boolean => isEqual(a, b, () => true);

export type Sameness = (before: unknown, after: unknown) => boolean;

/**
 * Tells whether two schemas are written alike, with all that they refer to. Most are, and this is much cheaper than
 * comparing what they mean.
 */
export function sameness(before: SchemaTable, after: SchemaTable): Sameness {
  const users = new Map<string, string[]>();
  const changed = new Set<string>();
  for (const [name, schema] of Object.entries(before)) {
    const noteUse = (used: string): boolean => {
      append(users, used, name);
      return true;
    };
    if (!isEqual(schema, own(after, name), noteUse)) changed.add(name);
  }
  for (const name of changed) for (const user of users.get(name) ?? []) changed.add(user);
  const isUnchanged = (name: string): boolean => !changed.has(name);
  return (a, b) => isEqual(a, b, isUnchanged);
}
