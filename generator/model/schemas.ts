import { BYTES_HINT, BYTES_SCHEMA } from "../../runtime/contract/schema/bytes.js";
import { isNull } from "../../runtime/contract/schema/place.js";
import { type Schema, type SchemaType, typesOf } from "../../runtime/contract/schema/schema.js";
import { defined } from "../support/util.js";
import { sentences } from "./prose.js";

/** Which way a value travels. The two views of a schema differ, so the table keeps them apart. */
export type Direction = "request" | "response";

/** The JSON Schema type of a value. A whole number is a `number` too. */
export const typeOfValue = (value: unknown): Exclude<SchemaType, "integer"> =>
  value === null
    ? "null"
    : Array.isArray(value)
      ? "array"
      : (typeof value as "boolean" | "number" | "string" | "object");

/** The values that a schema itself lists, whatever its branches do. */
export const ownValues = (schema: Schema): Schema["enum"] =>
  schema.const === undefined ? schema.enum : [schema.const];

/** The schema of a field that travels as base64. Specs say "base64-encoded", which would have a model encode twice. */
export function bytesSchema(direction: Direction, description?: string): Schema {
  const hint = direction === "request" && BYTES_HINT;
  return defined({ ...BYTES_SCHEMA, description: sentences(description, hint) || undefined });
}

/** The schema, allowing null too. */
export function orNull(schema: Schema): Schema {
  const types = typesOf(schema);
  const { description, deprecated, default: fallback, examples, ...rest } = schema;
  const notes = defined({ description, deprecated, default: fallback, examples });
  if (schema.$ref || schema.allOf || schema.anyOf || schema.oneOf || schema.not || "const" in schema) {
    const isBare = Object.keys(rest).length === 1;
    const branches = (isBare && (rest.anyOf ?? rest.oneOf)) || [rest];
    return branches.some(isNull)
      ? schema
      : { ...notes, [isBare && rest.oneOf ? "oneOf" : "anyOf"]: [...branches, { type: "null" }] };
  }
  const result = { ...schema };
  if (types.length > 0 && !types.includes("null")) result.type = [...types, "null"];
  if (schema.enum && !schema.enum.includes(null)) result.enum = [...schema.enum, null];
  return result;
}

/** The one branch of a union that only adds null to it, or else the schema itself. */
export function withoutNullBranch(schema: Schema): Schema {
  const { anyOf, oneOf, ...rest } = schema;
  const [only, ...others] = (anyOf ?? oneOf ?? []).filter((branch) => !isNull(branch));
  return only && others.length === 0 && !schema.properties && !(anyOf && oneOf) ? { ...only, ...rest } : schema;
}
