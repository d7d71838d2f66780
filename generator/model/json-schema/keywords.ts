import { isDeepStrictEqual } from "node:util";
import type { Schema, SchemaType } from "../../../runtime/contract/schema/schema.js";
import type { Json } from "../../../runtime/util/json.js";
import { flag, list, type Raw, text } from "../../support/source/raw.js";
import { distinct, unique } from "../../support/util.js";
import { plainText, sentences } from "../prose.js";
import { portablePattern } from "./pattern.js";

const COUNTS = ["minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"] as const;

/** Keys that narrow what a value may be, unions aside. */
export const CONSTRAINT_KEYS: ReadonlySet<string> = new Set([
  ...COUNTS,
  ...`type format enum const pattern minimum maximum exclusiveMinimum exclusiveMaximum multipleOf items prefixItems
    uniqueItems contains properties required additionalProperties unevaluatedProperties patternProperties propertyNames
    dependentRequired not if discriminator contentEncoding contentMediaType`.split(/\s+/),
]);

const TYPE_NAMES = new Map<string, SchemaType>([
  ...(["string", "number", "integer", "boolean", "object", "array", "null"] as const).map(
    (type) => [type, type] as const,
  ),
  ["file", "string"],
  ["int", "integer"],
  ["long", "integer"],
  ["float", "number"],
  ["double", "number"],
  ["bool", "boolean"],
]);

/** The types that a node names. None means any. */
export function declaredTypes(node: Raw): SchemaType[] {
  if (node.type === undefined) return [];
  const named = (type: unknown): SchemaType[] => {
    const known = TYPE_NAMES.get(String(type).toLowerCase());
    return known ? [known] : [];
  };
  return Array.isArray(node.type) ? unique(node.type.flatMap(named)) : named(node.type ?? "");
}

function numeric(value: unknown): number | undefined {
  const number = typeof value === "string" && value.trim() !== "" ? Number(value) : value;
  // A bound beyond 2^53 was rounded when the file was read, and usually only restates the type's range.
  return typeof number === "number" && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : undefined;
}

/** A value from the spec in the schema's own type, since specs write `default: "10"` and `enum: [1]` for a string. */
export function asTyped(value: unknown, types: readonly SchemaType[]): Json | undefined {
  const allows = (type: SchemaType): boolean => types.length === 0 || types.includes(type);
  if (value === null) return allows("null") ? null : undefined;
  if (typeof value === "object") return allows(Array.isArray(value) ? "array" : "object") ? (value as Json) : undefined;
  if (typeof value === "string" && allows("string")) return value;
  const [number, truth] = [numeric(value), flag(value)];
  if (truth !== undefined && allows("boolean")) return truth;
  if (number !== undefined && (allows("number") || (allows("integer") && Number.isInteger(number)))) return number;
  return (number ?? truth) !== undefined && allows("string") ? String(value) : undefined;
}

/** The values that every node allows. Where they share none, a later node is taken to replace an earlier one. */
export function allowedValues(nodes: readonly Raw[], types: readonly SchemaType[]): Json[] | undefined {
  let allowed: Json[] | undefined;
  for (const node of nodes) {
    const listed = node.const === undefined ? list(node.enum) : [node.const];
    if (listed.length === 0) continue;
    const typed = listed.map((value) => (value === null ? null : asTyped(value, types)));
    // An enum that its own type cannot hold says nothing reliable.
    if (typed.includes(undefined)) continue;
    const values = distinct(typed as Json[]);
    const shared = allowed?.filter((value) => values.some((other) => isDeepStrictEqual(value, other)));
    allowed = shared?.length ? shared : values;
  }
  return allowed;
}

type Bound = (typeof COUNTS)[number] | "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum";

function tighten(schema: Schema, key: Bound, value?: number): void {
  if (value !== undefined) schema[key] = (/min/i.test(key) ? Math.max : Math.min)(value, schema[key] ?? value);
}

/** For keywords whose values cannot be merged into one. */
function addBeside<K extends "multipleOf" | "pattern">(schema: Schema, key: K, value: Schema[K]): void {
  if (schema[key] === undefined || schema[key] === value) schema[key] = value;
  else schema.allOf = [...(schema.allOf ?? []), { [key]: value }];
}

const isFormat = (format: unknown, type: unknown): format is string =>
  typeof format === "string" && format !== "enum" && format !== type;

/** `min…`, `max…`, `multipleOf` and the rest: a quick test, since most nodes have none. */
const BOUND_KEY = /^(m[aiu]|exclusiveM|uniqueItems$|pattern$)/;

/** Adds a node's bounds, pattern and format to the schema. The stricter bound wins. */
export function addBounds(schema: Schema, node: Raw): void {
  if (isFormat(node.format, node.type)) schema.format ??= node.format;
  if (node.type === "file") schema.format = "binary";
  else if (node.contentEncoding === "base64") schema.format = "byte";
  else if (isRawContent(node)) schema.format = "binary";
  if (!Object.keys(node).some((key) => BOUND_KEY.test(key))) return;
  for (const key of COUNTS) {
    const count = node[key] === undefined ? undefined : numeric(node[key]);
    // A minimum of 0 says nothing.
    const least = key.startsWith("min") ? 1 : 0;
    if (count !== undefined && Number.isInteger(count) && count >= least) tighten(schema, key, count);
  }
  for (const [key, exclusive] of [
    ["minimum", "exclusiveMinimum"],
    ["maximum", "exclusiveMaximum"],
  ] as const) {
    if (node[key] !== undefined) tighten(schema, flag(node[exclusive]) ? exclusive : key, numeric(node[key]));
    if (node[exclusive] !== undefined) tighten(schema, exclusive, numeric(node[exclusive]));
  }
  const step = numeric(node.multipleOf) ?? 0;
  if (step > 0) addBeside(schema, "multipleOf", step);
  if (flag(node.uniqueItems)) schema.uniqueItems = true;

  const source = text(node.pattern);
  if (!source) return;
  const pattern = portablePattern(source);
  if (pattern === undefined) schema.description = sentences(schema.description, `Pattern: ${plainText(source)}`);
  else addBeside(schema, "pattern", pattern);
}

/** How OpenAPI 3.1 writes a file. */
export const isRawContent = (node: Raw): boolean =>
  typeof node.contentMediaType === "string" && !node.contentEncoding && !/json|^text/.test(node.contentMediaType);
