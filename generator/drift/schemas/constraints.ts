import { matches, resetPatternBudget } from "../../../runtime/arguments/pattern.js";
import { EACH, type Step } from "../../../runtime/path.js";
import { childrenOf, type Schema } from "../../../runtime/schema/schema.js";
import { cached, canonical } from "../../../runtime/values.js";
import { digest, sample, unique } from "../../util.js";
import { ANY_KEY, show } from "../change.js";
import type { ChangeKind } from "../rules.js";
import {
  enumOf,
  type Form,
  fieldsOf,
  formatOf,
  isClosed,
  type Kind,
  requiredOf,
  typeName,
  type Value,
} from "./forms.js";
import type { Values } from "./values.js";

/** A difference between two schemas, at the value itself or at one of its fields. */
export interface Difference {
  kind: ChangeKind;
  step?: Step;
  text: string;
  before?: unknown;
  after?: unknown;
}

/** How strict a bound is, as a number that grows with strictness, and how it reads. */
type Bound = readonly [strictness: number, exclusive: number, text: string];

interface Limit {
  name: string;
  key: keyof Schema;
  exclusiveKey?: keyof Schema;
  sign: 1 | -1;
}

const counts = (noun: "Length" | "Items" | "Properties"): Limit[] => [
  { name: `min${noun}`, key: `min${noun}`, sign: 1 },
  { name: `max${noun}`, key: `max${noun}`, sign: -1 },
];

const LIMITS: Partial<Record<Kind, readonly Limit[]>> = {
  string: counts("Length"),
  array: counts("Items"),
  object: counts("Properties"),
  number: [
    { name: "minimum", key: "minimum", exclusiveKey: "exclusiveMinimum", sign: 1 },
    { name: "maximum", key: "maximum", exclusiveKey: "exclusiveMaximum", sign: -1 },
  ],
};

/** Constraints of which it cannot be said in general whether one is stricter than another. */
const CONDITIONS: Partial<Record<Kind, readonly (keyof Schema)[]>> = {
  string: ["pattern"],
  number: ["multipleOf"],
  array: ["uniqueItems", "contains"],
  object: ["propertyNames", "patternProperties", "dependentRequired"],
};
const LOGIC = ["not", "if", "then", "else"] as const;

/** Formats that refuse values. Others only describe them. */
const CHECKED_FORMATS = new Set(["date", "date-time", "uuid"]);
const WIDER_FORMATS = new Set(["int32 int64", "uint32 uint64", "uint32 int64", "float double"]);

function boundOf(form: Form, { key, exclusiveKey, sign }: Limit): Bound | undefined {
  const bounds = form.facets.flatMap((facet): Bound[] => {
    const [plain, exclusive] = [facet[key], exclusiveKey && facet[exclusiveKey]];
    const found: Bound[] = [];
    // No length is below zero anyway.
    if (typeof plain === "number" && (exclusiveKey || sign < 0 || plain > 0)) found.push([plain * sign, 0, `${plain}`]);
    if (typeof exclusive !== "number") return found;
    const isWhole = typeName(form) === "integer" && Number.isInteger(exclusive);
    const text = isWhole ? `${exclusive + sign}` : `${exclusive} (exclusive)`;
    return [...found, isWhole ? [exclusive * sign + 1, 0, text] : [exclusive * sign, 1, text]];
  });
  return bounds.sort(byStrictness).at(-1);
}

const byStrictness = (a: Bound, b: Bound): number => a[0] - b[0] || a[1] - b[1];

/** The schemas of a list's items or a map's values, by the step to them. */
export function membersOf(form: Form): Map<Step, Schema[]> {
  const { kind, facets } = form;
  const members = new Map<Step, Schema[]>();
  if (kind === "object" && !isClosed(form)) {
    const further = facets.map((facet) => facet.additionalProperties).filter((one) => typeof one === "object");
    members.set(ANY_KEY, further);
  }
  if (kind !== "array") return members;
  for (const facet of facets) {
    for (const [index, item] of (facet.prefixItems ?? []).entries()) cached(members, index, () => []).push(item);
  }
  const items = facets.flatMap((facet) => facet.items ?? []);
  return members.set(EACH, items);
}

/** Digests of structure alone, down to a depth, which tell the branches of a union apart. */
export class Prints {
  readonly #known = new Map<string, string>();

  constructor(readonly values: Values) {}

  form(form: Form, depth = 4): string {
    return cached(this.#known, `${form.id} ${depth}`, () => {
      const required = requiredOf(form);
      const children = [...(form.kind === "object" ? fieldsOf(form) : []), ...membersOf(form)].map(([step, parts]) => {
        const inner = depth > 0 ? this.#value(this.values.of(parts), depth - 1) : "";
        return `${String(step)} ${required.has(String(step))} ${inner}`;
      });
      const own = [
        typeName(form),
        formatOf(form),
        isClosed(form),
        [...(enumOf(form)?.keys() ?? [])].sort(),
        LIMITS[form.kind]?.map((limit) => boundOf(form, limit)),
        conditionKeys(form).map((key) => (depth > 0 ? this.condition(form, key, depth - 1) : [])),
      ];
      return digest(JSON.stringify([own, children.sort()]), 24);
    });
  }

  condition({ facets }: Form, key: keyof Schema, depth = 3): string[] {
    const prints = facets.flatMap((facet) => {
      const value = facet[key];
      if (!value) return [];
      const inside = childrenOf({ [key]: value }).map((child) => this.#value(this.values.of([child]), depth));
      if (inside.length === 0) return canonical(value);
      return canonical([key === "patternProperties" && Object.keys(value).sort(), inside.sort()]);
    });
    return unique(prints).sort();
  }

  #value({ forms }: Value, depth: number): string {
    return forms ? String(unique(forms.map((form) => this.form(form, depth))).sort()) : "any";
  }
}

const conditionKeys = (form: Form): (keyof Schema)[] => [...(CONDITIONS[form.kind] ?? []), ...LOGIC];

function changed(kind: ChangeKind, name: string, before: string | undefined, after: string | undefined): Difference {
  const text =
    before === undefined
      ? `now has ${name} ${after}`
      : after === undefined
        ? `no longer has ${name} ${before}`
        : `changed its ${name} from ${before} to ${after}`;
  return { kind, text, before, after };
}

function compareEnums(before: Form, after: Form): Difference[] {
  const [old, now] = [enumOf(before), enumOf(after)];
  const list = (keys: Iterable<string>): string => sample([...keys].sort());
  const sides = { before: old && [...old.values()], after: now && [...now.values()] };
  if (!old) return now ? [{ kind: "constraint-tightened", text: `is now one of ${list(now.keys())}`, ...sides }] : [];
  if (!now) return [{ kind: "constraint-loosened", text: `is no longer limited to ${list(old.keys())}`, ...sides }];
  const removed = [...old.keys()].filter((key) => !now.has(key)).sort();
  const added = [...now.keys()].filter((key) => !old.has(key)).sort();
  const found: Difference[] = [];
  if (removed.length > 0) {
    const lost = removed.map((key) => old.get(key));
    found.push({ kind: "enum-value-removed", text: `can no longer be ${list(removed)}`, before: lost });
  }
  if (added.length > 0) {
    const gained = added.map((key) => now.get(key));
    found.push({ kind: "enum-value-added", text: `can now also be ${list(added)}`, after: gained });
  }
  return found;
}

function formatKind(before: string | undefined, after: string | undefined): ChangeKind {
  if (before === undefined) return CHECKED_FORMATS.has(after ?? "") ? "constraint-tightened" : "constraint-changed";
  if (after === undefined) return CHECKED_FORMATS.has(before) ? "constraint-loosened" : "constraint-changed";
  if (WIDER_FORMATS.has(`${before} ${after}`)) return "constraint-loosened";
  return WIDER_FORMATS.has(`${after} ${before}`) ? "constraint-tightened" : "type-changed";
}

/** Whether a form's pattern refuses an example that fits the other. XML's dates and times are such patterns. */
function refusesExamples(form: Form, other: Form): boolean {
  resetPatternBudget();
  const fits = ({ facets }: Form, text: string): boolean =>
    facets.every(({ pattern }) => !pattern || matches(pattern, text));
  const examples = other.facets.flatMap((facet) => facet.examples ?? []);
  try {
    return examples.some((example) => typeof example === "string" && fits(other, example) && !fits(form, example));
  } catch {
    // A pattern that takes too long proves nothing.
    return false;
  }
}

/** How two forms of one kind differ, apart from their fields and members. */
export function compareConstraints(before: Form, after: Form, prints: readonly [Prints, Prints]): Difference[] {
  const found = compareEnums(before, after);
  const [oldType, newType] = [typeName(before), typeName(after)];
  const [oldFormat, newFormat] = [formatOf(before), formatOf(after)];
  // Between integer and number the format changes too, which is the same news.
  if (oldType !== newType && found.length === 0) {
    found.push(changed(newType === "integer" ? "type-narrowed" : "type-widened", "type", oldType, newType));
  } else if (oldFormat !== newFormat) {
    found.push(changed(formatKind(oldFormat, newFormat), "format", oldFormat, newFormat));
  }
  found.push(...compareLimits(before, after));

  for (const key of conditionKeys(before)) {
    const [old, now] = [prints[0].condition(before, key), prints[1].condition(after, key)];
    const [gained, lost] = [now.some((one) => !old.includes(one)), old.some((one) => !now.includes(one))];
    if (!gained && !lost) continue;
    const written = ({ facets }: Form): string | undefined =>
      facets.flatMap((facet) => (facet[key] ? show(facet[key]) : [])).join(" and ") || undefined;
    const isOtherFormat = key === "pattern" && refusesExamples(before, after) && refusesExamples(after, before);
    const replaced = isOtherFormat ? "type-changed" : "constraint-changed";
    const kind = gained && lost ? replaced : gained ? "constraint-tightened" : "constraint-loosened";
    found.push(changed(kind, key, written(before), written(after)));
  }
  return found;
}

function compareLimits(before: Form, after: Form): Difference[] {
  return (LIMITS[before.kind] ?? []).flatMap((limit) => {
    const [old, now] = [boundOf(before, limit), boundOf(after, limit)];
    const growth = old && now ? byStrictness(now, old) : Number(!old) - Number(!now);
    if (growth === 0) return [];
    return changed(growth > 0 ? "constraint-tightened" : "constraint-loosened", limit.name, old?.[2], now?.[2]);
  });
}
