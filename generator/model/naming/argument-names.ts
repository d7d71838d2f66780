import { MAX_NAME_LENGTH, NAME_PATTERN } from "../../../runtime/contract/names.js";
import { claim, compareText, digest } from "../../support/util.js";
import { isAscii, withoutAccents } from "./words.js";

export interface ArgumentName {
  /** As in the spec. */
  name: string;
  /** Its place, which becomes its prefix on a clash. */
  prefix: string;
}

const COMPARISONS: Readonly<Record<string, string>> = { "<": "_lt", "<=": "_lte", ">": "_gt", ">=": "_gte" };

export const isSafeName = (name: string): boolean => NAME_PATTERN.test(name) && name !== "__proto__";

const shortened = (name: string, source: string): string =>
  name.length <= MAX_NAME_LENGTH - 4 ? name : `${name.slice(0, MAX_NAME_LENGTH - 11)}_${digest(source, 6)}`;

/** The nearest name that providers accept: `filter[name]` becomes `filter_name`, and `DateSent<` `DateSent_lt`. */
export function safeName(name: string): string {
  if (isSafeName(name)) return name;
  const plain = withoutAccents(name);
  const parts: string[] = plain.replace(/[<>]=?/g, (sign) => COMPARISONS[sign] ?? "").match(/[A-Za-z0-9]+/g) ?? [];
  // Letters of another script are dropped, so two such names could come out the same.
  if (parts.length === 0 || !isAscii(plain)) parts.push(`arg_${digest(name, 6)}`);
  return shortened(parts.join("_").replace(/^(?=\d)/, "_"), name);
}

/** Names an operation's arguments. On a clash, the earlier place in `prefixes` keeps the name. */
export function nameArguments<T extends ArgumentName>(
  items: readonly T[],
  prefixes: readonly string[],
): Map<T, string> {
  const plain = new Map<T, string>();
  for (const item of items) plain.set(item, safeName(item.name));
  if (new Set(plain.values()).size === items.length) return plain;
  const ranked = items.toSorted(
    (a, b) =>
      prefixes.indexOf(a.prefix) - prefixes.indexOf(b.prefix) ||
      Number(isSafeName(b.name)) - Number(isSafeName(a.name)) ||
      compareText(a.name, b.name),
  );
  const taken = new Set<string>();
  const names = new Map<T, string>();
  for (const item of ranked) {
    const name = safeName(item.name);
    if (!taken.has(name)) names.set(item, claim(taken, name));
  }
  for (const item of ranked) {
    if (!names.has(item))
      names.set(item, claim(taken, shortened(`${item.prefix}_${safeName(item.name)}`, item.name), "_"));
  }
  return new Map(items.map((item) => [item, names.get(item) ?? item.name]));
}
