import type { Schema } from "../../../runtime/contract/schema/schema.js";
import { changed, type Difference } from "./difference.js";
import { type Form, type Kind, typeName } from "./forms.js";

interface Bound {
  /** Grows as the bound allows less. */
  strictness: number;
  isExclusive: boolean;
  text: string;
}

interface Limit {
  key: keyof Schema;
  exclusiveKey?: keyof Schema;
  /** 1 for a lower limit, and -1 for an upper one. */
  sign: 1 | -1;
}

const counts = (noun: "Length" | "Items" | "Properties"): Limit[] => [
  { key: `min${noun}`, sign: 1 },
  { key: `max${noun}`, sign: -1 },
];

const LIMITS: Partial<Record<Kind, readonly Limit[]>> = {
  string: counts("Length"),
  array: counts("Items"),
  object: counts("Properties"),
  number: [
    { key: "minimum", exclusiveKey: "exclusiveMinimum", sign: 1 },
    { key: "maximum", exclusiveKey: "exclusiveMaximum", sign: -1 },
  ],
};

const byStrictness = (a: Bound, b: Bound): number =>
  a.strictness - b.strictness || Number(a.isExclusive) - Number(b.isExclusive);

function boundOf(form: Form, { key, exclusiveKey, sign }: Limit): Bound | undefined {
  const inclusive = (value: number): Bound => ({ strictness: value * sign, isExclusive: false, text: `${value}` });
  const bounds = form.facets.flatMap((facet): Bound[] => {
    const [plain, exclusive] = [facet[key], exclusiveKey && facet[exclusiveKey]];
    // A minimum length or count of 0 limits nothing, so it is no bound.
    const found = typeof plain === "number" && (exclusiveKey || sign < 0 || plain > 0) ? [inclusive(plain)] : [];
    if (typeof exclusive !== "number") return found;
    if (typeName(form) === "integer" && Number.isInteger(exclusive)) return [...found, inclusive(exclusive + sign)];
    return [...found, { strictness: exclusive * sign, isExclusive: true, text: `${exclusive} (exclusive)` }];
  });
  return bounds.sort(byStrictness).at(-1);
}

/** The strictest bound that a form has for each limit of its kind. */
export const boundsOf = (form: Form): (Bound | undefined)[] =>
  (LIMITS[form.kind] ?? []).map((limit) => boundOf(form, limit));

export function compareBounds(before: Form, after: Form): Difference[] {
  return (LIMITS[before.kind] ?? []).flatMap((limit) => {
    const [old, now] = [boundOf(before, limit), boundOf(after, limit)];
    const growth = old && now ? byStrictness(now, old) : Number(!old) - Number(!now);
    if (growth === 0) return [];
    return changed(growth > 0 ? "constraint-tightened" : "constraint-loosened", limit.key, old?.text, now?.text);
  });
}
