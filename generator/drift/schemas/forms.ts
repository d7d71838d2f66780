import { type Schema, type SchemaType, typesOf } from "../../../runtime/contract/schema/schema.js";
import type { Json } from "../../../runtime/util/json.js";
import { EACH, type Step } from "../../../runtime/util/path.js";
import { cached, canonical } from "../../../runtime/util/values.js";
import { ownValues, typeOfValue } from "../../model/schemas.js";
import { append } from "../../support/util.js";
import { ANY_KEY } from "../change.js";

/** Integers are numbers with a constraint; the two kinds of bytes are not the unions that they are written as. */
export type Kind = Exclude<SchemaType, "integer"> | "bytes" | "file";

/** One branch of a value, with no union left in it. All of its facets hold at once. */
export interface Form {
  id: number;
  kind: Kind;
  facets: readonly Schema[];
  /** Of the schema that it came from. Only a hint, since renaming is no change. */
  name?: string;
}

/** A schema without its spelling: no `$ref`, `allOf`, nested union or list of types. */
export interface Value {
  id: number;
  /** Absent where any value is allowed. */
  forms?: readonly Form[];
  /** A value must match only one of the forms. */
  exclusive: boolean;
  /** The descriptions of its branches. */
  texts: readonly string[];
}

const fields = new WeakMap<Form, Map<string, Schema[]>>();

/** Each field's schemas. One that is required but not declared has none. */
export function fieldsOf(form: Form): ReadonlyMap<string, readonly Schema[]> {
  return cached(fields, form, () => {
    const found = new Map<string, Schema[]>();
    for (const { properties = {} } of form.facets) {
      for (const [name, schema] of Object.entries(properties)) append(found, name, schema);
    }
    for (const name of requiredOf(form)) if (!found.has(name)) found.set(name, []);
    return found;
  });
}

export const requiredOf = (form: Form): Set<string> => new Set(form.facets.flatMap((facet) => facet.required ?? []));

export const isClosed = (form: Form): boolean => form.facets.some((facet) => facet.additionalProperties === false);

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
    for (const [index, item] of (facet.prefixItems ?? []).entries()) append(members, index, item);
  }
  const items = facets.flatMap((facet) => facet.items ?? []);
  return members.set(EACH, items);
}

export const formatOf = (form: Form): string | undefined => form.facets.find((facet) => facet.format)?.format;

/** The allowed values by their canonical text, if they are listed. */
export function enumOf({ kind, facets }: Form): Map<string, Json> | undefined {
  const [first, ...others] = facets
    .map(ownValues)
    .filter((values) => values !== undefined)
    .map((values) => new Map(values.filter((one) => typeOfValue(one) === kind).map((one) => [canonical(one), one])));
  return first && new Map([...first].filter(([key]) => others.every((other) => other.has(key))));
}

function isInteger(form: Form): boolean {
  const listed = enumOf(form);
  if (listed) return [...listed.values()].every(Number.isInteger);
  return form.facets.some((facet) => typesOf(facet).includes("integer") && !typesOf(facet).includes("number"));
}

export const typeName = (form: Form): string => (form.kind === "number" && isInteger(form) ? "integer" : form.kind);
