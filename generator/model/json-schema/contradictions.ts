import type { Schema } from "../../../runtime/contract/schema/schema.js";

const DATE = /\d{4}-\d\d-\d\d/;
const UUID_LENGTH = 36;

/** Roughly how a value looks, for each format that a call is checked against. */
const SHAPES = new Map([
  ["date", DATE],
  ["date-time", DATE],
  ["uuid", /^\w{8}(-\w{4}){3}-\w{12}$/],
]);

const RANGES = [
  ["minLength", "maxLength"],
  ["minItems", "maxItems"],
  ["minimum", "maximum"],
] as const;

/** Whether the schema's own values are of another form. An example without a digit is a placeholder. */
function belies({ enum: values, examples = [] }: Schema, shape: RegExp): boolean {
  if (values) return values.some((value) => typeof value === "string" && !shape.test(value));
  const real = examples.filter((example) => typeof example === "string" && /\d/.test(example));
  return real.length > 0 && !real.some((example) => shape.test(String(example)));
}

/** Removes from an argument's schema the checks that would refuse every real value. The upstream has the last word. */
export function dropContradictions(schema: Schema): void {
  const { format = "", minLength = 0, maxLength = UUID_LENGTH } = schema;
  const shape = SHAPES.get(format);
  if (shape && belies(schema, shape)) delete schema.format;
  else if (format === "uuid" && (minLength > UUID_LENGTH || maxLength < UUID_LENGTH)) {
    for (const key of ["format", "minLength", "maxLength"] as const) delete schema[key];
  }
  for (const [low, high] of RANGES) {
    if ((schema[low] ?? -Infinity) <= (schema[high] ?? Infinity)) continue;
    delete schema[low];
    delete schema[high];
  }
}
