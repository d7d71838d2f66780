import { type Json, mapValues, own } from "../../util/json.js";

export type SchemaType = "string" | "number" | "integer" | "boolean" | "object" | "array" | "null";

/**
 * The part of JSON Schema 2020-12 that readers produce. `{}` allows any value.
 * No schema reaches itself through `$ref`, `anyOf`, `oneOf` and `allOf` alone.
 */
export interface Schema {
  /** Always `#/$defs/NAME`, where NAME is a key of the API's schema table. */
  $ref?: string;
  type?: SchemaType | readonly SchemaType[];
  /** `byte` (base64 on the wire) and `binary` (a file or raw body) mark the schemas in bytes.ts. */
  format?: string;
  description?: string;
  deprecated?: boolean;
  /** In a reply: the field should never be there, and is secret if it is. */
  writeOnly?: boolean;
  default?: Json;
  examples?: readonly Json[];
  enum?: readonly Json[];
  const?: Json;

  pattern?: string;
  minLength?: number;
  maxLength?: number;
  minimum?: number;
  maximum?: number;
  exclusiveMinimum?: number;
  exclusiveMaximum?: number;
  multipleOf?: number;

  items?: Schema;
  prefixItems?: readonly Schema[];
  minItems?: number;
  maxItems?: number;
  uniqueItems?: boolean;
  contains?: Schema;

  properties?: Readonly<Record<string, Schema>>;
  required?: readonly string[];
  /** Reach's own keyword: fields that are always sent. One that the caller leaves out gets its `impliedValue`. */
  filled?: readonly string[];
  /** Reach's own keyword: fields that only the upstream may set, which a caller is refused. */
  refused?: readonly string[];
  additionalProperties?: Schema | boolean;
  patternProperties?: Readonly<Record<string, Schema>>;
  propertyNames?: Schema;
  dependentRequired?: Readonly<Record<string, readonly string[]>>;
  minProperties?: number;
  maxProperties?: number;

  anyOf?: readonly Schema[];
  /** As the spec has it. Real specs let their branches overlap, so validation may treat it as `anyOf`. */
  oneOf?: readonly Schema[];
  /** Only what a reader could not merge into one schema. */
  allOf?: readonly Schema[];
  not?: Schema;
  if?: Schema;
  then?: Schema;
  else?: Schema;
}

export interface ObjectSchema extends Schema {
  type: "object";
  properties: Readonly<Record<string, Schema>>;
}

/** An API's named schemas. Each name is also the name of a TypeScript type. */
export type SchemaTable = Readonly<Record<string, Schema>>;

const REF_PREFIX = "#/$defs/";

export const refTo = (name: string): Schema => ({ $ref: REF_PREFIX + name });

export const refName = (ref: string): string => ref.slice(REF_PREFIX.length);

export function typesOf(schema: Schema): readonly SchemaType[] {
  return typeof schema.type === "string" ? [schema.type] : (schema.type ?? []);
}

/** Follows `$ref`s. Keywords beside a reference win over those of its target. */
export function resolve(schema: Schema, table: SchemaTable): Schema {
  let current = schema;
  while (current.$ref !== undefined) {
    const { $ref, ...beside } = current;
    const target = own(table, refName($ref)) ?? {};
    current = Object.keys(beside).length === 0 ? target : { ...target, ...beside };
  }
  return current;
}

const SINGLE_KEYS = [
  "items",
  "contains",
  "additionalProperties",
  "propertyNames",
  "not",
  "if",
  "then",
  "else",
] as const;
const LIST_KEYS = ["prefixItems", "anyOf", "oneOf", "allOf"] as const;
const MAP_KEYS = ["properties", "patternProperties"] as const;

const HOLDS = new Map<string, "one" | "many">([
  ...SINGLE_KEYS.map((key) => [key, "one"] as const),
  ...[...LIST_KEYS, ...MAP_KEYS].map((key) => [key, "many"] as const),
]);

/** The schemas directly inside this one, added to `children`. */
export function childrenOf(schema: Schema, children: Schema[] = []): Schema[] {
  // Most schemas have two or three keys, so this is quicker than asking each for every keyword.
  for (const key in schema) {
    const holds = HOLDS.get(key);
    const value = holds && schema[key as keyof Schema];
    if (typeof value !== "object" || value === null) continue;
    if (holds === "one") children.push(value as Schema);
    else for (const name in value) children.push((value as Record<string, Schema>)[name] as Schema);
  }
  return children;
}

/** A copy with each schema directly inside it changed. */
export function mapChildren(schema: Schema, change: (child: Schema) => Schema): Schema {
  const copy = { ...schema };
  for (const key of SINGLE_KEYS) {
    const child = schema[key];
    if (typeof child === "object") copy[key] = change(child);
  }
  for (const key of LIST_KEYS) if (schema[key]) copy[key] = schema[key].map((child) => change(child));
  for (const key of MAP_KEYS) if (schema[key]) copy[key] = mapValues(schema[key], (child) => change(child));
  return copy;
}

/** The names in the table that these schemas use, directly or not. */
export function reachableNames(roots: Iterable<Schema>, table: SchemaTable): Set<string> {
  const names = new Set<string>();
  const pending = [...roots];
  for (let schema = pending.pop(); schema !== undefined; schema = pending.pop()) {
    const name = schema.$ref === undefined ? undefined : refName(schema.$ref);
    if (name !== undefined && !names.has(name)) {
      names.add(name);
      pending.push(own(table, name) ?? {});
    }
    childrenOf(schema, pending);
  }
  return names;
}

/** The schema and all its branches, resolved: everything that may say something about the one value. */
export function facetsOf(schema: Schema, table: SchemaTable): Schema[] {
  const facets: Schema[] = [];
  const followed = new Set<string>();
  const pending = [schema];
  for (const next of pending) {
    if (next.$ref !== undefined) {
      if (followed.has(next.$ref)) continue;
      followed.add(next.$ref);
    }
    const facet = resolve(next, table);
    facets.push(facet);
    pending.push(...(facet.allOf ?? []), ...(facet.anyOf ?? []), ...(facet.oneOf ?? []));
  }
  return facets;
}

/** What is sent for a needed value that nobody gave: its default, or the only value that it can have. */
export function impliedValue(schema: Schema, table: SchemaTable): Json | undefined {
  const { default: fallback, const: only, enum: values } = resolve(schema, table);
  return [fallback, only, values?.length === 1 ? values[0] : undefined].find((value) => value !== undefined);
}
