import { Place } from "../../contract/schema/place.js";
import { childrenOf, facetsOf, resolve, type Schema, type SchemaType, typesOf } from "../../contract/schema/schema.js";
import { type Json, mapValues } from "../../util/json.js";
import { EACH } from "../../util/path.js";
import { jsonBytes } from "../../util/values.js";
import { type Input, keepKeywords } from "./keywords.js";
import { allowsNull, takesNull } from "./placeholders.js";
import { isPortable } from "./plain.js";

/** What one provider's strict mode can say. */
export interface StrictRules {
  /** Every field is required, and null stands for one that is left out. */
  placeholders: boolean;
  formats: readonly string[];
  /** Whether a bound on a number or a list can stay. */
  keepsBound(keyword: keyof Schema, schema: Schema): boolean;
  /** Whether values of this schema would not arrive whole. */
  loses?(schema: Schema): boolean;
}

export const STRICT_FORMATS = ["date-time", "time", "date", "duration", "email", "hostname", "ipv4", "ipv6", "uuid"];

const MAX_LEVELS = 10;
const MAX_SCHEMAS = 1000;
/** References are written out, which may not make a large input more than twice as large. */
const SMALL_BYTES = 16_384;

/** Constrained decoding cannot count this far. */
const LONG_REPETITION = /\{\d*,?\d{3}/;

const KEYWORDS: Readonly<Partial<Record<SchemaType, readonly (keyof Schema)[]>>> = {
  string: ["format", "pattern", "minLength", "maxLength"],
  number: ["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"],
  array: ["minItems", "maxItems", "uniqueItems"],
};

/** Ends the attempt at a strict form. */
class Inexpressible extends Error {}

/**
 * The input in strict form, or undefined where that form would keep a model from saying something that the tool
 * takes: a map, a value of any type, a folded or recursive part, or a null that could also mean "left out".
 */
export function strictSchema(input: Input, rules: StrictRules): Input | undefined {
  const table = input.$defs ?? {};
  let room = MAX_SCHEMAS;

  /** The value's possible forms, each of a single type. */
  function formsOf(schema: Schema, place: Place, level: number): Schema[] {
    const node = resolve(schema, table);
    if (--room < 0 || level > MAX_LEVELS || rules.loses?.(node)) throw new Inexpressible();
    const values = node.const === undefined ? node.enum : [node.const];
    if (values) return enumForms(values.filter((value) => value !== null || allowsNull(node, table)));

    const branches = [...(node.anyOf ?? []), ...(node.oneOf ?? [])];
    const parts = [...branches, ...(node.allOf ?? []), ...[node.then, node.else].filter((part) => part !== undefined)];
    const addsShape = parts.some((part) => facetsOf(part, table).some(hasShape));
    // The node says all there is to say itself, or else it must be a plain union of its branches.
    const isOwn = node.type !== undefined && !addsShape && (hasShape(node) || branches.length === 0);
    if (isOwn) {
      const types = typesOf(node).filter((type) => type !== "null" || allowsNull(node, table));
      return types.map((type) => typedForm(node, type, place, level));
    }
    if (hasShape(node) || branches.length === 0 || branches.length < parts.length) throw new Inexpressible();
    const inherited = node.type === undefined ? {} : { type: node.type };
    const forms = branches.map((branch) => write({ ...inherited, ...resolve(branch, table) }, place, level));
    return forms.flatMap((form) => form.anyOf ?? [form]);
  }

  function typedForm(node: Schema, type: SchemaType, place: Place, level: number): Schema {
    const allowed = KEYWORDS[type === "integer" ? "number" : type] ?? [];
    const bounds = Object.fromEntries(Object.entries(node).filter(([key]) => allowed.includes(key as keyof Schema)));
    const form = keepKeywords({ type, ...bounds }, (keyword) => {
      if (keyword === "format") return rules.formats.includes(node.format ?? "");
      if (keyword === "pattern") return isPortable(node.pattern ?? "") && !LONG_REPETITION.test(node.pattern ?? "");
      return keyword === "type" || rules.keepsBound(keyword, node);
    });
    if (type === "object") return { ...form, ...fieldsOf(node, place, level) };
    if (type !== "array") return form;
    if (node.items === undefined || node.prefixItems) throw new Inexpressible();
    return { ...form, items: write(node.items, place.child(EACH), level + 1) };
  }

  function fieldsOf(node: Schema, place: Place, level: number): Schema {
    const { properties = {}, required = [], additionalProperties: others } = node;
    const names = Object.keys(properties);
    const isMap = others ? true : others === undefined && names.length === 0 && level > 1;
    if (isMap || node.patternProperties || required.some((name) => !names.includes(name))) throw new Inexpressible();
    const written = mapValues(properties, (field, name) => {
      const standsIn = rules.placeholders && !required.includes(name);
      if (standsIn && takesNull(place.child(name))) throw new Inexpressible();
      return write(field, place.child(name), level + 1, standsIn);
    });
    return { properties: written, required: rules.placeholders ? names : required, additionalProperties: false };
  }

  function write(schema: Schema, place: Place, level: number, orNull = false): Schema {
    const all = formsOf(schema, place, level);
    const forms = all.filter(({ type }) => type !== "null");
    if (orNull || forms.length < all.length) forms.push({ type: "null" });
    const [first, second] = forms;
    if (first === undefined) throw new Inexpressible();
    const { description, default: fallback, examples } = resolve(schema, table);
    const isPlain = forms.length === 2 && second?.type === "null" && !first.enum && !hasShape(first);
    const form = isPlain ? { ...first, type: [...typesOf(first), "null" as const] } : second ? { anyOf: forms } : first;
    const text = [description, form.description].filter(Boolean).join(" ");
    return { ...form, ...keepKeywords({ description: text, default: fallback, examples }, () => false) };
  }

  try {
    const { $defs, ...root } = input;
    const strict = write(root, new Place([root], table), 1) as Input;
    return jsonBytes(strict) <= Math.max(SMALL_BYTES, 2 * jsonBytes(input)) ? strict : undefined;
  } catch (error) {
    if (error instanceof Inexpressible) return undefined;
    throw error;
  }
}

const hasShape = ({ properties, items, additionalProperties }: Schema): boolean =>
  Object.keys(properties ?? {}).length > 0 || items !== undefined || typeof additionalProperties === "object";

function enumForms(values: readonly Json[]): Schema[] {
  if (values.some((value) => typeof value === "object" && value !== null)) throw new Inexpressible();
  const typeOf = (value: Json) => (value === null ? "null" : (typeof value as SchemaType));
  return [...new Set(values.map(typeOf))].map((type) => {
    const same = values.filter((value) => typeOf(value) === type);
    return type === "null" ? { type } : { type: same.every(Number.isInteger) ? "integer" : type, enum: same };
  });
}

/** The schema and every schema inside it. */
export function allSchemas(root: Schema): Schema[] {
  const schemas = [root];
  for (const schema of schemas) schemas.push(...childrenOf(schema));
  return schemas;
}
