import { own } from "../../util/json.js";
import { EACH, parsePath, type Step } from "../../util/path.js";
import type { ResultShape } from "../tool.js";
import { isLeaf, isNull } from "./place.js";
import { facetsOf, type Schema, type SchemaTable, typesOf } from "./schema.js";

/** What a schema says about the value at a path. */
export interface Selection {
  schema: Schema;
  /** The value may be missing. */
  optional: boolean;
}

/** A path that a schema does not have. */
export interface Miss {
  /** The steps that were found, and the one that was not. */
  found: readonly Step[];
  step: Step;
  /** What there is instead. */
  fields: string[];
  isList: boolean;
}

export const isMiss = (result: Selection | Miss): result is Miss => "step" in result;

const unionOf = (schemas: readonly Schema[]): Schema => (schemas.length === 1 && schemas[0]) || { anyOf: schemas };

/** Whether the schema has `kind` values and says nothing of what is inside them. */
function isOpaque(facets: readonly Schema[], kind: "object" | "array"): boolean {
  const contents = kind === "object" ? "properties" : "items";
  if (facets[0]?.[contents]) return false;
  return facets.some((facet) => {
    const types = typesOf(facet);
    const saysKind = types.length === 0 ? !(facet.enum ?? facet.const ?? facet.required) : types.includes(kind);
    return isLeaf(facet) && saysKind && !facet[contents] && facet.additionalProperties !== false;
  });
}

function childAt(facets: readonly Schema[], step: Step): Schema | undefined {
  const declared = facets.flatMap((facet) => {
    if (typeof step === "string") return own(facet.properties, step) ?? [];
    return (typeof step === "number" ? facet.prefixItems?.[step] : undefined) ?? facet.items ?? [];
  });
  if (declared.length > 0) return unionOf([...new Set(declared)]);
  if (typeof step !== "string") return isOpaque(facets, "array") ? {} : undefined;
  const map = facets.find((facet) => facet.additionalProperties || facet.patternProperties);
  if (typeof map?.additionalProperties === "object") return map.additionalProperties;
  return map || isOpaque(facets, "object") ? {} : undefined;
}

function isCertain(facets: readonly Schema[], step: Step): boolean {
  const has = (facet: Schema): boolean =>
    typeof step === "string"
      ? facet.required?.includes(step) === true
      : step === EACH && typesOf(facet).includes("array");
  return (
    (facets[0] !== undefined && has(facets[0])) || facets.filter((facet) => isLeaf(facet) && !isNull(facet)).every(has)
  );
}

const allowsNull = (facets: readonly Schema[]): boolean => facets.some((facet) => typesOf(facet).includes("null"));

const withNull = (schema: Schema): Schema => ({ anyOf: [schema, { type: "null" }] });

/**
 * The schema of what `readPath` gives. A path may lie in any branch of a union, or below an untyped value.
 * `finish` changes the value at the path's end.
 */
export function selectPath(
  schema: Schema,
  steps: readonly Step[],
  table: SchemaTable,
  finish: (end: Schema) => Selection | Miss = (end) => ({ schema: end, optional: false }),
): Selection | Miss {
  const [step, ...rest] = steps;
  if (step === undefined) return finish(schema);
  const facets = facetsOf(schema, table);
  const child = childAt(facets, step);
  if (!child) {
    const fields = [...new Set(facets.flatMap((facet) => Object.keys(facet.properties ?? {})))];
    return { found: [], step, fields, isList: facets.some((facet) => typesOf(facet).includes("array")) };
  }
  const inner = selectPath(child, rest, table, finish);
  if (isMiss(inner)) return { ...inner, found: [step, ...inner.found] };
  const value: Schema =
    step === EACH ? { type: "array", items: inner.optional ? withNull(inner.schema) : inner.schema } : inner.schema;
  return {
    schema: allowsNull(facets) ? withNull(value) : value,
    optional: (inner.optional && step !== EACH) || !isCertain(facets, step),
  };
}

/** The schema of a value after shaping. `onMiss` hears of each key, with those above it, whose path is not there. */
export function shapedSchema(
  schema: Schema,
  shape: ResultShape,
  table: SchemaTable,
  onMiss?: (keys: readonly string[], miss: Miss) => void,
): Schema {
  const entries = Object.entries(shape).map(([key, entry]) => {
    const { path, fields } = typeof entry === "string" ? { path: entry, fields: undefined } : entry;
    return { key, steps: parsePath(path), fields };
  });
  const facets = facetsOf(schema, table);
  const shapeOne = (value: Schema, report: typeof onMiss): Schema => {
    const selections = entries.map(({ key, steps, fields }) => {
      const finish = (end: Schema): Selection => ({
        schema: fields ? shapedSchema(end, fields, table, (keys, miss) => report?.([key, ...keys], miss)) : end,
        optional: false,
      });
      const selection = selectPath(value, steps, table, finish);
      if (isMiss(selection)) report?.([key], selection);
      return [key, isMiss(selection) ? { schema: {}, optional: true } : selection] as const;
    });
    return {
      type: "object",
      properties: Object.fromEntries(selections.map(([key, selection]) => [key, selection.schema])),
      required: selections.filter(([, selection]) => !selection.optional).map(([key]) => key),
      additionalProperties: false,
    };
  };

  const namesItems = entries.some(({ steps }) => typeof steps[0] !== "string");
  const items = namesItems ? [] : facets.flatMap((facet) => facet.items ?? []);
  const objects = facets.filter((facet) => facet.properties);
  const forms: Schema[] = [];
  if (items.length > 0) {
    const item = unionOf(items);
    // One level is all that real replies have, and a list may contain itself.
    const shaped = shapeOne(item, objects.length > 0 ? undefined : onMiss);
    forms.push({ type: "array", items: allowsNull(facetsOf(item, table)) ? withNull(shaped) : shaped });
  }
  if (items.length === 0 || objects.length > 0) {
    const present = facets.filter((facet) => isLeaf(facet) && !isNull(facet) && !(items.length > 0 && facet.items));
    const withoutNull = (facet: Schema): Schema => ({
      ...facet,
      type: typesOf(facet).filter((type) => type !== "null"),
    });
    const value =
      facets[0]?.properties || present.length === 0 ? withoutNull(facets[0] ?? {}) : unionOf(present.map(withoutNull));
    const inItems = (miss: Miss): boolean =>
      miss.found.length === 0 && items.some((item) => !isMiss(selectPath(item, [miss.step], table)));
    forms.push(shapeOne(value, (keys, miss) => inItems(miss) || onMiss?.(keys, miss)));
  }
  return allowsNull(facets) ? { anyOf: [...forms, { type: "null" }] } : unionOf(forms);
}
