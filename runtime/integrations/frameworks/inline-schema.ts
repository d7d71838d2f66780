import { typeKeyword } from "../../contract/schema/place.js";
import { mapChildren, resolve, type Schema, type SchemaTable, typesOf } from "../../contract/schema/schema.js";
import { type Input, withOnly } from "../providers/keywords.js";
import { plainSchema } from "../providers/plain.js";

/** How many characters the copies of shared parts may add. */
const MAX_COPIED = 32_768;
const FOLDED = "[folded] Call describe_tool to see this part.";

/** What OpenAPI's schemas, which Gemini reads, have in common with JSON Schema. */
const KEYWORDS = new Set<keyof Schema>([
  "type",
  "properties",
  "required",
  "additionalProperties",
  "items",
  "anyOf",
  "pattern",
  "minLength",
  "maxLength",
  "minimum",
  "maximum",
]);

/**
 * The input with no reference, in a form that every provider takes. LangChain passes one schema to whichever model
 * it runs, and gives it to Gemini as an OpenAPI schema.
 */
export function inlineSchema(input: Input): Input {
  const { $defs: table = {}, ...root } = plainSchema(input);
  let room = MAX_COPIED;

  function write(schema: Schema, above: readonly string[]): Schema {
    const { $ref } = schema;
    const node = resolve(schema, table);
    if ($ref !== undefined) {
      room -= JSON.stringify(node).length;
      if (above.includes($ref) || room < 0)
        return simplify({ ...typeKeyword(schema, table), description: FOLDED }, table);
    }
    const within = $ref === undefined ? above : [...above, $ref];
    return mapChildren(simplify(node, table), (child) => write(child, within));
  }
  return write(root, []) as Input;
}

function simplify(schema: Schema, table: SchemaTable): Schema & { nullable?: true } {
  const { type, required, ...rest } = withOnly(schema, table, KEYWORDS);
  const declared = required?.filter((name) => Object.hasOwn(rest.properties ?? {}, name));
  const kept = { ...rest, ...(declared && { required: declared }) };

  // A node has one type at most, and a list has items.
  const all = typesOf({ type });
  const types = all.length > 1 ? all.filter((one) => one !== "null") : all;
  const typed = (one: Schema["type"]): Schema => ({ type: one, ...(one === "array" && { items: kept.items ?? {} }) });
  const nullable = types.length < all.length && { nullable: true as const };
  if (types.length <= 1) return { ...kept, ...(types[0] && typed(types[0])), ...nullable };
  const { items, properties, required: _, additionalProperties, ...common } = kept;
  const fields = properties && { properties, ...(declared && { required: declared }) };
  const anyOf = kept.anyOf ?? types.map((one) => ({ ...typed(one), ...(one === "object" && fields) }));
  return { ...common, anyOf, ...nullable };
}
