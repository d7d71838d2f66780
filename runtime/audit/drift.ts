import { isRecord } from "../json.js";
import { EACH, formatPath, type Step } from "../path.js";
import { type Place, possibleTypes } from "../schema/place.js";
import { resolve, type Schema, type SchemaTable, type SchemaType } from "../schema/schema.js";
import { nearest } from "../suggest.js";
import { clip, listOf } from "../text.js";
import { cached } from "../values.js";
import type { Drift } from "./record.js";

const MAX_FINDINGS = 20;
/** Of a long list or map only this many members are looked at, from all over it. */
const SAMPLE = 50;
const MAX_DEPTH = 32;

/** What every reading of a place's schemas agrees on. */
interface Expected {
  types?: readonly SchemaType[];
  values?: ReadonlySet<unknown>;
  required: readonly string[];
  /** Its fields are all declared. */
  isRecord: boolean;
}

const expectations = new WeakMap<Place, Expected>();

function expectedAt(place: Place): Expected {
  return cached(expectations, place, () => {
    const { schemas, facets, table } = place;
    const types = schemas.map((schema) => possibleTypes(schema, table));
    const scalars = facets.filter((facet) => !facet.anyOf && !facet.oneOf && !facet.allOf && facet.type !== "null");
    const choices = scalars.map((facet) => facet.enum ?? (facet.const === undefined ? undefined : [facet.const]));
    return {
      types: types.every((list) => list.length > 0) ? [...new Set(types.flat())] : undefined,
      values: choices.length > 0 && !choices.includes(undefined) ? new Set(choices.flat()) : undefined,
      required: requiredByAll(schemas, table),
      isRecord: place.fields.size > 0 && !facets.some((facet) => facet.additionalProperties || facet.patternProperties),
    };
  });
}

function requiredByAll(branches: readonly Schema[], table: SchemaTable): string[] {
  const lists = branches
    .map((branch) => resolve(branch, table))
    .filter((branch) => branch.type === undefined || [branch.type].flat().includes("object"))
    .map(({ required = [], allOf = [], anyOf, oneOf }) => [
      ...required,
      ...allOf.flatMap((part) => requiredByAll([part], table)),
      ...requiredByAll(anyOf ?? oneOf ?? [], table),
    ]);
  return (lists[0] ?? []).filter((key) => lists.every((list) => list.includes(key)));
}

function typeOf(value: unknown): SchemaType {
  if (value === null) return "null";
  if (Array.isArray(value)) return "array";
  return Number.isInteger(value) ? "integer" : (typeof value as SchemaType);
}

function fits(value: unknown, types: readonly SchemaType[]): boolean {
  const type = typeOf(value);
  if (types.includes(type)) return true;
  // A transport spells a large integer as a string.
  const isWhole = type === "integer" || (typeof value === "string" && /^-?\d{16,}$/.test(value));
  return isWhole && (types.includes("number") || types.includes("integer"));
}

/** Where a reply strays from its schema. The findings name fields and types, never values. */
export function findDrift(root: Place, reply: unknown): Drift[] {
  const found = new Map<string, Drift>();
  const path: Step[] = [];
  const report = (kind: Drift["kind"], key: string | undefined, message: () => string) => {
    if (found.size >= MAX_FINDINGS) return;
    const at = clip(formatPath(key === undefined ? path : [...path, key]), 200);
    cached(found, `${kind} ${at}`, () => ({ path: at, kind, message: message() }));
  };

  const visitAt = (step: Step, place: Place, value: unknown) => {
    if (path.push(step) <= MAX_DEPTH) visit(place, value);
    path.pop();
  };

  const visit = (place: Place, value: unknown): void => {
    if (place.schemas.length === 0 || found.size >= MAX_FINDINGS) return;
    const expected = expectedAt(place);
    const { types, values } = expected;
    if (types && !fits(value, types)) {
      report(
        "wrong_type",
        undefined,
        () => `The spec says ${listOf(types, "or")}, and the reply has ${typeOf(value)}.`,
      );
    } else if (Array.isArray(value)) {
      const stride = Math.ceil(value.length / SAMPLE);
      for (let index = 0; index < value.length; index += stride) visitAt(EACH, place.child(index), value[index]);
    } else if (isRecord(value)) visitFields(place, expected, value);
    else if (values && value !== null && !values.has(value)) {
      report("unknown_value", undefined, () => "The value is not one of those in the spec.");
    }
  };

  const visitFields = (place: Place, expected: Expected, value: Record<string, unknown>): void => {
    for (const key of expected.required) {
      if (!Object.hasOwn(value, key))
        report("missing_field", key, () => "The spec requires it, and the reply lacks it.");
    }
    let entries = 0;
    for (const key of Object.keys(value)) {
      if (place.fields.has(key)) visitAt(key, place.child(key), value[key]);
      else if (expected.isRecord) report("unknown_field", key, () => describeUnknown(place, value, key));
      else if (entries++ < SAMPLE) visitAt("*", place.child(key), value[key]);
    }
  };

  // An empty reply is another status's, of which the schema says nothing.
  if (reply !== null) visit(root, reply);
  return [...found.values()];
}

function describeUnknown(place: Place, value: Record<string, unknown>, key: string): string {
  const absent = [...place.fields].filter((field) => !Object.hasOwn(value, field));
  const former = nearest(key, absent);
  return `The spec does not have it.${former === undefined ? "" : ` It may be a new name for ${former}.`}`;
}
