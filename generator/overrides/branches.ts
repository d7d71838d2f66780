import type { Schema, SchemaTable } from "../../runtime/contract/index.js";
import { resolve } from "../../runtime/contract/schema/schema.js";
import { type Json, own } from "../../runtime/util/json.js";
import { distinct } from "../support/util.js";
import type { Edit } from "./edits.js";
import { listedValues } from "./wire-value.js";

type Edits = ReadonlyMap<string, Edit>;

function allowedIn(branch: Schema, name: string, table: SchemaTable): ((value: Json) => boolean) | undefined {
  const field = own(resolve(branch, table).properties, name);
  const listed = field && listedValues(field, table)?.map(String);
  return listed && ((value) => listed.includes(String(value)));
}

/**
 * A pin or an enum on a union's discriminator chooses among its branches. Gives those that are left, each with the
 * edits as they apply to it. A value that no branch allows stays, so that it is reported.
 */
export function chooseBranches(branches: readonly Schema[], edits: Edits, table: SchemaTable): [Schema, Edits][] {
  return branches.flatMap((branch) => {
    const applicable = new Map(edits);
    for (const [name, edit] of edits) {
      const allows = allowedIn(branch, name, table);
      const { value, enum: listed } = edit.settings;
      if (!allows) continue;
      const isAnothers = (one: Json): boolean =>
        !allows(one) && branches.some((other) => allowedIn(other, name, table)?.(one));
      if (value !== undefined && isAnothers(value)) return [];
      if (listed === undefined) continue;
      const kept = Object.entries(listed).filter(([, one]) => !isAnothers(one));
      if (kept.length === 0) return [];
      const narrowed = Array.isArray(listed) ? kept.map(([, one]) => one) : Object.fromEntries(kept);
      applicable.set(name, { ...edit, settings: { ...edit.settings, enum: narrowed } });
    }
    return [[branch, applicable]];
  });
}

/** One schema for a field that several branches declare. */
export function joinForms(forms: readonly Schema[], table: SchemaTable): Schema {
  const different = distinct(forms);
  const [first = {}, ...others] = different;
  if (others.length === 0) return first;
  const values = listedValues({ anyOf: different }, table);
  const { const: _, ...rest } = resolve(first, table);
  return values?.every((value) => typeof value === typeof values[0]) ? { ...rest, enum: values } : { anyOf: different };
}
