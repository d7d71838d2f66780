import type { ObjectSchema } from "../../contract/index.js";
import { typeKeyword } from "../../contract/schema/place.js";
import { mapChildren, type Schema, type SchemaTable } from "../../contract/schema/schema.js";
import type { Standalone } from "../../contract/schema/standalone.js";
import { mapValues } from "../../util/json.js";
import { clip } from "../../util/text.js";

export type Input = Standalone<ObjectSchema>;

/** What a model is told in words where its dialect has no keyword for it. */
const WORTH_SAYING = [
  "format",
  "pattern",
  "enum",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
  "exclusiveMinimum",
  "exclusiveMaximum",
  "multipleOf",
  "minItems",
  "maxItems",
  "uniqueItems",
  "default",
  "examples",
] as const;

/** The schema with only the keywords that `keeps` allows. The others go into its description. */
export function keepKeywords(schema: Schema, keeps: (keyword: keyof Schema) => boolean): Schema {
  const { description, ...rest } = schema;
  const kept = Object.fromEntries(Object.entries(rest).filter(([keyword]) => keeps(keyword as keyof Schema)));
  const said = WORTH_SAYING.filter((keyword) => schema[keyword] !== undefined && !(keyword in kept)).map((keyword) => {
    const value = schema[keyword];
    const text = keyword === "format" || keyword === "pattern" ? String(value) : JSON.stringify(value);
    return `${keyword}: ${clip(text, 600)}`;
  });
  const text = [description, said.length > 0 && `(${said.join("; ")})`].filter(Boolean).join(" ");
  return text ? { ...kept, description: text } : kept;
}

/** One schema with only these keywords, and enums of text. `const` and `oneOf` take their nearest forms. */
export function withOnly(schema: Schema, table: SchemaTable, keywords: ReadonlySet<keyof Schema>): Schema {
  const { const: only, oneOf, ...rest } = schema;
  const values = only === undefined ? schema.enum : [only];
  const node: Schema = {
    ...(schema.allOf && typeKeyword(schema, table)),
    ...rest,
    ...(values && { enum: values }),
    ...(oneOf && !schema.anyOf && { anyOf: oneOf }),
  };
  const isText = values?.every((value) => typeof value === "string" && value !== "");
  return keepKeywords(node, (keyword) => {
    // The fields that these add are not shown, so they must not be shut out.
    if (keyword === "additionalProperties" && (node.allOf || node.patternProperties)) return false;
    return keyword === "enum" ? isText === true : keywords.has(keyword);
  });
}

/** Changes every schema in an input, innermost first. */
export function rewrite(input: Input, change: (schema: Schema) => Schema): Input {
  const { $defs, ...root } = input;
  const visit = (schema: Schema): Schema => change(mapChildren(schema, visit));
  return { ...(visit(root) as ObjectSchema), ...($defs && { $defs: mapValues($defs, visit) }) };
}
