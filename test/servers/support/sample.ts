import fc from "fast-check";
import type { Schema, SchemaTable, Tool } from "../../../runtime/contract/index.js";
import { resolve, typesOf } from "../../../runtime/contract/schema/schema.js";

const BY_FORMAT = {
  "date-time": "2026-01-02T03:04:05Z",
  date: "2026-01-02",
  time: "03:04:05Z",
  email: "a+b@example.invalid",
  uri: "https://example.invalid/a?b=c&d",
  url: "https://example.invalid/a",
  uuid: "123e4567-e89b-42d3-a456-426614174000",
  binary: { text: "hello", filename: "hello.txt" },
};

/** Has what a careless encoder gets wrong. */
const AWKWARD_TEXT = "a b&c=é";

/** Arguments that fit a tool's input: the required ones, and the optional ones down to `depth` levels. */
export function sampleArguments(tool: Tool, table: SchemaTable, depth: number) {
  const required = [...(tool.input.required ?? [])];
  const properties = { ...tool.input.properties };
  // Only a next link can give such a value.
  for (const [name, { position }] of Object.entries(tool.binding.parameters ?? {}))
    if (position) delete properties[name];
  for (const { options, ...choice } of tool.choices ?? []) {
    const [first = [], ...others] = options;
    if (choice.required) required.push(...first);
    if (choice.exclusive) for (const name of others.flat()) if (!first.includes(name)) delete properties[name];
  }
  return sample({ ...tool.input, properties, required }, table, depth);
}

function sample(given: Schema, table: SchemaTable, depth: number) {
  const { anyOf, oneOf, allOf, ...schema } = resolve(given, table);
  if (schema.format === "binary") return BY_FORMAT.binary;
  const branch = (oneOf ?? anyOf)?.find((option) => option.type !== "null");
  const parts = [...(allOf ?? []), ...(branch ? [branch] : [])].map((part) => resolve(part, table));
  if (parts.length > 0) return sample(parts.reduce(merge, schema), table, depth);
  if (schema.const !== undefined) return schema.const;
  if (schema.enum) return schema.enum.find((value) => value !== null) ?? null;

  switch (typesOf(schema).find((type) => type !== "null") ?? (schema.properties ? "object" : schema.type)) {
    case "null":
      return null;
    case "boolean":
      return true;
    case "integer":
    case "number":
      return Math.min(Math.max(1, schema.minimum ?? (schema.exclusiveMinimum ?? 0) + 1), schema.maximum ?? Infinity);
    case "array": {
      const length = Math.min(schema.minItems || (schema.uniqueItems ? 1 : 2), schema.maxItems ?? Infinity);
      return Array.from({ length }, (_, index) =>
        sample(schema.prefixItems?.[index] ?? schema.items ?? {}, table, depth),
      );
    }
    case "object": {
      const { properties = {}, required = [], additionalProperties } = schema;
      const names = new Set([...required, ...(depth > 0 ? Object.keys(properties) : [])]);
      const further = typeof additionalProperties === "object" ? additionalProperties : {};
      if (names.size === 0 && schema.minProperties) names.add(Object.keys(properties)[0] ?? "key");
      if (!schema.properties && additionalProperties !== false && !schema.patternProperties) names.add("key");
      return Object.fromEntries(
        [...names].map((name) => [name, sample(properties[name] ?? further, table, depth - 1)]),
      );
    }
    default:
      return sampleText(schema);
  }
}

function merge(first: Schema, second: Schema): Schema {
  const required = [...(first.required ?? []), ...(second.required ?? [])];
  const properties = (first.properties ?? second.properties) && { ...first.properties, ...second.properties };
  return { ...first, ...second, required, properties };
}

function sampleText({ format = "", pattern, minLength = 1, maxLength = Infinity }: Schema): string {
  if (pattern === undefined) return BY_FORMAT[format] ?? AWKWARD_TEXT.padEnd(minLength, "x").slice(0, maxLength);
  const whole = `^(?:${pattern.replace(/^\^|\$$/g, "")})$`;
  const texts = fc.sample(fc.stringMatching(new RegExp(whole)), { seed: 1, numRuns: 20 });
  return texts.find(({ length }) => length >= minLength && length <= maxLength) ?? texts[0];
}
