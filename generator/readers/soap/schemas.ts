import { TYPE_KEY, type XmlType } from "../../../runtime/contract/bindings/soap.js";
import type { ObjectSchema, Schema } from "../../../runtime/contract/index.js";
import { refTo } from "../../../runtime/contract/schema/schema.js";
import { listOf } from "../../../runtime/util/text.js";
import { sentences } from "../../model/prose.js";
import { type Direction, orNull } from "../../model/schemas.js";
import { defined, unique, unlessEmpty } from "../../support/util.js";
import type { Complex, Field } from "./fields.js";
import { simpleSchema } from "./simple.js";

const schemaName = (key: string, direction: Direction): string => (direction === "request" ? `${key}Input` : key);

export function fieldSchema(field: Field, direction: Direction, choices: Complex["choices"] = []): Schema {
  const { wire, simple, min, max } = field;
  const isRequest = direction === "request";
  const plain = simple ? simpleSchema(simple, direction) : refTo(schemaName(wire.type, direction));
  const item = field.nillable ? orNull(plain) : plain;
  const bounds = isRequest && { minItems: min || undefined, maxItems: Number.isFinite(max) ? max : undefined };
  const schema: Schema = wire.list ? { type: "array", items: item, ...bounds } : item;
  const rivals = choices.flatMap((options) => {
    const allies = new Set(options.filter((option) => option.includes(wire.key)).flat());
    return allies.size > 0 ? options.flat().filter((key) => !allies.has(key)) : [];
  });
  const exclusion = isRequest && rivals.length > 0 && `Not together with ${listOf(unique(rivals), "or", 5)}`;
  return defined({ ...schema, description: sentences(field.description, schema.description, exclusion) || undefined });
}

export function objectSchema(
  { fields, choices, description }: Pick<Complex, "fields" | "choices" | "description">,
  direction: Direction,
  tag?: string,
): ObjectSchema {
  const tagged = tag === undefined ? [] : [[TYPE_KEY, { type: "string", const: tag }] as const];
  const required = fields.filter(({ min }) => min > 0).map(({ wire }) => wire.key);
  return defined<ObjectSchema>({
    type: "object",
    description: description || undefined,
    properties: Object.fromEntries([
      ...tagged,
      ...fields.map((field) => [field.wire.key, fieldSchema(field, direction, choices)]),
    ]),
    required: unlessEmpty([...tagged.map(([key]) => key), ...required]),
    additionalProperties: direction === "request" ? false : undefined,
  });
}

/** Both views of every type. One with derived types is a union of them. */
export function schemaTable(types: ReadonlyMap<string, Complex>): Record<string, Schema> {
  const table: Record<string, Schema> = {};
  for (const direction of ["response", "request"] as const) {
    for (const [key, type] of types) {
      const variants = Object.entries(type.variants ?? {}).flatMap(([tag, variant]) => {
        const derived = types.get(variant.type);
        return derived ? [objectSchema(derived, direction, tag)] : [];
      });
      const forms = type.isAbstract && variants.length > 0 ? variants : [objectSchema(type, direction), ...variants];
      table[schemaName(key, direction)] = forms.length === 1 ? (forms[0] as Schema) : { anyOf: forms };
    }
  }
  return table;
}

/** The types that these keys lead to. */
export function reachableTypes(keys: readonly string[], types: ReadonlyMap<string, Complex>): Map<string, Complex> {
  const wanted = new Set(keys);
  const found = new Map<string, Complex>();
  for (const key of wanted) {
    const type = types.get(key);
    if (!type) continue;
    found.set(key, type);
    for (const { wire } of type.fields) wanted.add(wire.type);
    for (const variant of Object.values(type.variants ?? {})) wanted.add(variant.type);
  }
  return found;
}

export const wireType = ({ fields, choices, variants }: Complex): XmlType =>
  defined({
    fields: fields.map(({ wire }) => wire),
    choices: unlessEmpty(choices),
    variants,
  });
