import { type GraphQLScalarType, type GraphQLSchema, isScalarType, isSpecifiedScalarType } from "graphql";
import type { Schema } from "../../../runtime/contract/index.js";
import { didYouMean } from "../../../runtime/util/suggest.js";
import type { Direction } from "../../model/schemas.js";
import { memoised } from "../../support/util.js";
import type { ReadContext } from "../reader.js";

const TEXT: Schema = { type: "string" };
const ANY_JSON: Schema = { type: ["object", "array", "string", "number", "boolean"] };

/** Scalars whose names have a settled meaning: what to send, and what comes back where that is certain too. */
const BY_NAME: readonly (readonly [name: RegExp, request: Schema, response?: Schema])[] = [
  [/^(String|ID)$/, TEXT, TEXT],
  [/^Int$/, { type: "integer" }, { type: "integer" }],
  [/^Float$/, { type: "number" }, { type: "number" }],
  [/^Boolean$/, { type: "boolean" }, { type: "boolean" }],
  [/^(AWS|ISO8601|Offset)?DateTime$|^timestamptz$/i, { type: "string", format: "date-time" }, TEXT],
  [/^UUID$/i, { type: "string", format: "uuid" }, TEXT],
  [/^(AWS)?(UR[LI]|Email(Address)?|HTML|Cursor|JSONString)$|^AWSJSON$/i, TEXT, TEXT],
  [/^(JSONObject|Map|Object)$/i, { type: "object" }],
  [/^(JSONB?|_?Any|GenericScalar)$/i, ANY_JSON],
  [/^(Long|U?Int64)$/i, { type: "integer", format: "int64" }],
  [/^((Non)?(Positive|Negative)|Unsigned|Safe|Small)Int$|^(Short|U?Int(8|16|32)|AWSTimestamp)$/i, { type: "integer" }],
  [/^((Non)?(Positive|Negative)|Unsigned)Float$|^(Double|Float[48])$/i, { type: "number" }],
];

const rowOf = memoised(
  (name: string): (typeof BY_NAME)[number] | [] => BY_NAME.find(([pattern]) => pattern.test(name)) ?? [],
);

/** Files travel in multipart requests, which are no part of GraphQL over HTTP. */
const UPLOAD = /^(File)?Upload$/;

/** The JSON form of an API's scalars. One that nothing explains is sent as text, and may come back as anything. */
export class Scalars {
  readonly #mapped = new Map<string, Schema>();

  constructor(schema: GraphQLSchema, { overrides, stale }: ReadContext) {
    const custom = Object.values(schema.getTypeMap()).filter(
      (type) => isScalarType(type) && !isSpecifiedScalarType(type),
    );
    const names = custom.map(({ name }) => name);
    for (const [name, form] of Object.entries(overrides.scalars ?? {})) {
      if (!names.includes(name))
        stale(["scalars", name], `There is no custom scalar "${name}".${didYouMean(name, names)}`);
      else if (JSON.stringify(form).includes('"$ref":')) stale(["scalars", name], 'Write this schema without "$ref".');
      else this.#mapped.set(name, typeof form === "string" ? { type: form } : form);
    }
  }

  isUpload({ name }: GraphQLScalarType): boolean {
    return UPLOAD.test(name) && !this.#mapped.has(name);
  }

  /** Only the scalar's own description can say how to write it. */
  isUnexplained({ name }: GraphQLScalarType): boolean {
    return !this.#mapped.has(name) && rowOf(name).length === 0;
  }

  schemaOf({ name }: GraphQLScalarType, direction: Direction): Schema {
    const [, request = TEXT, response = {}] = rowOf(name);
    return this.#mapped.get(name) ?? (direction === "request" ? request : response);
  }
}
