import { childrenOf, type Schema } from "../../../runtime/contract/schema/schema.js";
import { cached, canonical } from "../../../runtime/util/values.js";
import { digest, unique } from "../../support/util.js";
import { boundsOf } from "./bounds.js";
import {
  enumOf,
  type Form,
  fieldsOf,
  formatOf,
  isClosed,
  type Kind,
  membersOf,
  requiredOf,
  typeName,
  type Value,
} from "./forms.js";
import type { Values } from "./values.js";

/** Constraints of which it cannot be said in general whether one is stricter than another. */
const CONDITIONS: Partial<Record<Kind, readonly (keyof Schema)[]>> = {
  string: ["pattern"],
  number: ["multipleOf"],
  array: ["uniqueItems", "contains"],
  object: ["propertyNames", "patternProperties", "dependentRequired"],
};
const LOGIC = ["not", "if", "then", "else"] as const;

export const conditionKeys = (form: Form): (keyof Schema)[] => [...(CONDITIONS[form.kind] ?? []), ...LOGIC];

/** Fingerprints: digests of structure alone, down to a depth, which tell the branches of a union apart. */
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
        boundsOf(form),
        conditionKeys(form).map((key) => (depth > 0 ? this.condition(form, key, depth - 1) : [])),
      ];
      return digest(JSON.stringify([own, children.sort()]), 24);
    });
  }

  /** A print for each use of one of the `conditionKeys` in a form. */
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
