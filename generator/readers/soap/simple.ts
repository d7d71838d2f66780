import type { Scalar } from "../../../runtime/contract/bindings/soap.js";
import type { Schema } from "../../../runtime/contract/index.js";
import { addBounds, asTyped } from "../../model/json-schema/keywords.js";
import { sentences } from "../../model/prose.js";
import { bytesSchema, type Direction } from "../../model/schemas.js";
import { MAX_NESTING } from "../../support/limits.js";
import { defined, unique } from "../../support/util.js";
import type { Definitions } from "./definitions.js";
import { XSD } from "./namespaces.js";
import type { Part } from "./part.js";

/** A value that is text on the wire. `schema` is what a request may hold. */
export interface Simple {
  scalar: Scalar;
  schema: Schema;
}

export const TEXT: Simple = { scalar: "string", schema: { type: "string" } };
export const ANY: Simple = { scalar: "any", schema: { type: ["string", "number", "boolean"] } };

const integer = (minimum?: number, maximum?: number): Simple => ({
  scalar: "integer",
  schema: defined({ type: "integer", minimum, maximum }),
});
const signed = (bits: number): Simple => integer(-(2 ** (bits - 1)), 2 ** (bits - 1) - 1);
const shaped = (pattern: string, example: string): Simple => ({
  scalar: "string",
  schema: { type: "string", pattern: `^${pattern}$`, examples: [example] },
});

// JSON Schema's formats differ: there a time needs its zone, and a date cannot have one.
const [DATE, TIME] = [String.raw`-?\d{4,}-\d\d-\d\d`, String.raw`\d\d:\d\d:\d\d(\.\d+)?`];
const ZONE = String.raw`(Z|[+-]\d\d:\d\d)?`;
const FLOAT: Simple = { scalar: "number", schema: { type: "number" } };

/** Any other built-in type is text. */
const BUILT_IN = new Map<string, Simple>(
  Object.entries({
    anyType: ANY,
    boolean: { scalar: "boolean", schema: { type: "boolean" } },
    // Only a number is accepted, since `maximum` would not apply to a number given as text.
    decimal: { scalar: "decimal", schema: { type: "number" } },
    float: FLOAT,
    double: FLOAT,
    integer: integer(),
    long: integer(),
    int: signed(32),
    short: signed(16),
    byte: signed(8),
    nonNegativeInteger: integer(0),
    positiveInteger: integer(1),
    nonPositiveInteger: integer(undefined, 0),
    negativeInteger: integer(undefined, -1),
    unsignedLong: integer(0),
    unsignedInt: integer(0, 2 ** 32 - 1),
    unsignedShort: integer(0, 65_535),
    unsignedByte: integer(0, 255),
    base64Binary: { scalar: "bytes", schema: {} },
    hexBinary: shaped("([0-9A-Fa-f]{2})*", "0FB7"),
    date: shaped(DATE + ZONE, "2030-01-31"),
    time: shaped(TIME + ZONE, "09:30:00"),
    dateTime: shaped(`${DATE}T${TIME}${ZONE}`, "2030-01-31T09:30:00Z"),
  } satisfies Record<string, Simple>),
);

export function builtInType(from: Part, attribute: string): Simple | undefined {
  const name = from.reference(attribute);
  return name?.ns === XSD ? (BUILT_IN.get(name.name) ?? TEXT) : undefined;
}

/** The simple type that a part names in `attribute`, or holds. Throws a SpecFault. */
export function simpleTypeIn(part: Part, attribute: string, definitions: Definitions, depth = 0): Simple {
  if (depth > MAX_NESTING) throw part.fault("This type is derived from itself.");
  const builtIn = builtInType(part, attribute);
  if (builtIn) return builtIn;
  const type = part.get(attribute) ? definitions.find("type", part, attribute) : part.children("simpleType")[0];
  if (!type) return TEXT;
  const [restriction] = type.children("restriction");
  const { scalar, schema } = restriction
    ? restricted(simpleTypeIn(restriction, "base", definitions, depth + 1), restriction)
    : TEXT;
  const hint = type.children("list").length > 0 && "Values separated by spaces";
  return {
    scalar,
    schema: defined({ ...schema, description: sentences(type.documentation, hint) || schema.description }),
  };
}

export function restricted({ scalar, schema: base }: Simple, restriction: Part): Simple {
  const schema = { ...base };
  const facet = (kind: string): string | undefined => restriction.children(kind)[0]?.get("value");
  const values = (kind: string): string[] =>
    restriction
      .children(kind)
      .map(({ element }) => element.attributes.find(({ name }) => name === "value")?.value ?? "");
  if (scalar === "bytes" || scalar === "any") return { scalar, schema };
  const listed = values("enumeration").flatMap((value) => typedValue(value, scalar) ?? []);
  // A list that JSON cannot hold whole is left to the server.
  if (listed.length > 0 && listed.length === values("enumeration").length) schema.enum = unique(listed);
  if (scalar !== "string") {
    const [minimum, maximum] = [facet("minInclusive"), facet("maxInclusive")];
    addBounds(schema, {
      minimum,
      maximum,
      exclusiveMinimum: facet("minExclusive"),
      exclusiveMaximum: facet("maxExclusive"),
    });
  } else if (base.examples === undefined) {
    // Dates and the like, which have examples, keep the pattern of their built-in type.
    const [minLength, maxLength] = [facet("length") ?? facet("minLength"), facet("length") ?? facet("maxLength")];
    addBounds(schema, { minLength, maxLength, pattern: patternOf(values("pattern")) });
  }
  return { scalar, schema };
}

const typedValue = (text: string, scalar: Scalar) =>
  asTyped(text, [scalar === "string" || scalar === "integer" || scalar === "boolean" ? scalar : "number"]);

/** XML Schema's patterns match the whole text. One that uses what only it has is left to the server. */
function patternOf(patterns: readonly string[]): string | undefined {
  const isPortable = (pattern: string): boolean => !/\\[iIcCwW]|\\[pP]\{Is|-\[|(?<![[\\])\^|(?<!\\)\$/.test(pattern);
  return patterns.length > 0 && patterns.every(isPortable) ? `^(?:${patterns.join("|")})$` : undefined;
}

export function simpleSchema({ scalar, schema }: Simple, direction: Direction): Schema {
  const { description, type, enum: values } = schema;
  if (scalar === "bytes") return bytesSchema(direction, description);
  if (direction === "request") return schema;
  if (scalar === "any") return {};
  return defined<Schema>(scalar === "decimal" ? { type: "string", description } : { type, description, enum: values });
}

/** The type with the `fixed` or `default` value that the first of these parts gives it. */
export function withValues({ scalar, schema }: Simple, ...parts: Part[]): Simple {
  const valueOfKind = (kind: string) => {
    const [text] = parts.flatMap((part) => part.get(kind) ?? []);
    return text === undefined || scalar === "bytes" || scalar === "any" ? undefined : typedValue(text, scalar);
  };
  const fixed = valueOfKind("fixed");
  return { scalar, schema: defined({ ...schema, const: fixed, default: fixed ?? valueOfKind("default") }) };
}
