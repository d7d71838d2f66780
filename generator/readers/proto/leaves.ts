import type { Schema } from "../../../runtime/contract/index.js";
import * as known from "../../../runtime/transports/grpc/types.js";
import { sentences } from "../../model/prose.js";
import { bytesSchema, type Direction } from "../../model/schemas.js";
import { defined } from "../../support/util.js";

const SIGNED = "^-?[0-9]+$";
const UNSIGNED = "^[0-9]+$";

/** A `description` here is a hint on how to write the value, which only a request needs. */
const SCHEMAS: Readonly<Record<string, Schema>> = {
  double: { type: "number" },
  float: { type: "number" },
  int32: { type: "integer" },
  uint32: { type: "integer", minimum: 0 },
  int64: { type: "string", format: "int64", pattern: SIGNED },
  uint64: { type: "string", format: "uint64", pattern: UNSIGNED },
  bool: { type: "boolean" },
  string: { type: "string" },
  [known.TIMESTAMP]: { type: "string", format: "date-time", description: "RFC 3339, as in 2025-07-08T09:30:00Z" },
  [known.DURATION]: { type: "string", description: 'Seconds with the suffix "s", as in "1.5s"' },
  [known.FIELD_MASK]: { type: "string", description: 'Field paths with commas between, as in "title,owner.id"' },
  [known.EMPTY]: { type: "object", properties: {}, additionalProperties: false },
  [known.STRUCT]: { type: "object" },
  [known.LIST_VALUE]: { type: "array", items: {} },
  [known.VALUE]: { description: "Any JSON value" },
  [known.NULL_VALUE]: { type: "null" },
  [known.ANY]: {
    type: "object",
    description: 'A message\'s fields, beside "@type": "type.googleapis.com/" and its full name',
    properties: { "@type": { type: "string" } },
    additionalProperties: true,
  },
};

/** `sint64` and `Int64Value` are both written as an `int64` is. */
const plainType = (type: string): string => known.WRAPPERS.get(known.SCALARS.get(type) ?? type) ?? type;

/** The schema of a scalar or a well-known type. */
export function leafSchema(type: string, direction: Direction, text: string): Schema {
  const plain = plainType(type);
  if (plain === "bytes") return bytesSchema(direction, text);
  const { description: hint, pattern, ...schema } = SCHEMAS[plain] ?? {};
  if (direction === "response") return defined({ ...schema, description: text || undefined });
  return defined({ ...schema, pattern, description: (hint ? sentences(text, hint) : text) || undefined });
}

/** The rule for a map's keys, which JSON always writes as text. */
export function keySchema(type: string): Schema | undefined {
  if (type === "string") return undefined;
  return type === "bool"
    ? { enum: ["true", "false"] }
    : { pattern: plainType(type).startsWith("u") ? UNSIGNED : SIGNED };
}

/** A proto2 default as JSON, where it has a plain form. */
export function defaultOf(type: string, written: unknown): Schema["default"] {
  const plain = plainType(type);
  if (written === undefined || plain === "bytes") return undefined;
  if (plain === "bool") return String(written) === "true";
  const number = Number(written);
  if (plain.endsWith("int64")) return Number.isSafeInteger(number) ? String(number) : undefined;
  if (!/^(u?int32|float|double)$/.test(plain)) return String(written);
  return Number.isFinite(number) ? number : undefined;
}
