import { refName, type Schema, type SchemaType, typesOf } from "./schema.js";

/** A type's text, and its loosest operator, which decides where it needs brackets. */
interface Printed {
  text: string;
  operator?: "|" | "&";
}

/** The types of bytes.ts. */
export type NamedType = "Bytes" | "Upload" | "Download" | "Int64";

export interface Member {
  /** Its name, with `?` if it is optional. */
  label: string;
  type: string;
  schema: Schema;
}

const UNKNOWN: Printed = { text: "unknown" };

/** A key in a type. */
export const typeKey = (name: string): string => (/^[A-Za-z_$][\w$]*$/.test(name) ? name : JSON.stringify(name));

function union(members: readonly Printed[]): Printed {
  if (members.includes(UNKNOWN)) return UNKNOWN;
  const texts = [...new Set(members.map((member) => member.text))];
  return texts.length === 1 ? (members[0] ?? UNKNOWN) : { text: texts.join(" | ") || "never", operator: "|" };
}

function intersection(members: readonly Printed[]): Printed {
  const known = members.filter((member) => member !== UNKNOWN);
  if (known.length <= 1) return known[0] ?? UNKNOWN;
  return {
    text: known.map(({ text, operator }) => (operator === "|" ? `(${text})` : text)).join(" & "),
    operator: "&",
  };
}

/** Prints schemas as TypeScript types. A subclass says how types are named, and how an object is laid out. */
export abstract class SchemaPrinter {
  /** The type of a schema in the API's table. */
  protected abstract reference(name: string): string;
  protected abstract named(name: NamedType): string;
  protected abstract object(members: readonly Member[], indent: string): string;

  protected print(schema: Schema, indent = ""): Printed {
    if (schema.anyOf && schema.format === "byte") return { text: this.named("Bytes") };
    if (schema.anyOf && schema.format === "binary") {
      return { text: this.named(schema.anyOf.some((branch) => branch.properties?.filename) ? "Upload" : "Download") };
    }
    const values = schema.const === undefined ? schema.enum : [schema.const];
    if (values?.every((value) => typeof value !== "object" || value === null)) {
      return union(values.map((value) => ({ text: JSON.stringify(value) })));
    }
    if (schema.$ref) return { text: this.reference(refName(schema.$ref)) };

    const branches = schema.anyOf ?? schema.oneOf;
    if (!branches && !schema.allOf) return this.#own(schema, indent);
    const print = (part: Schema): Printed => this.print(part, indent);
    const composed = [...(branches ? [union(branches.map(print))] : []), ...(schema.allOf ?? []).map(print)];
    // Beside a union, a bare `type` only repeats what the branches say, so it is not printed.
    const addsNothing = !schema.properties && !schema.items && composed.some((part) => part !== UNKNOWN);
    return intersection(addsNothing ? composed : [this.#own(schema, indent), ...composed]);
  }

  #own(schema: Schema, indent: string): Printed {
    const types = typesOf(schema);
    if (types.length === 0) return schema.properties ? this.#object(schema, indent) : UNKNOWN;
    return types.length === 1
      ? this.#ofType(types[0] as SchemaType, schema, indent)
      : union(types.map((type) => this.#ofType(type, schema, indent)));
  }

  #ofType(type: SchemaType, schema: Schema, indent: string): Printed {
    if (type === "object") return this.#object(schema, indent);
    if (type === "integer") return { text: schema.format?.endsWith("int64") ? this.named("Int64") : "number" };
    if (type !== "array") return { text: type };
    const kinds = [...(schema.prefixItems ?? []), ...(schema.items ? [schema.items] : [])];
    const { text, operator } = kinds.length === 0 ? UNKNOWN : union(kinds.map((item) => this.print(item, indent)));
    return { text: operator ? `(${text})[]` : `${text}[]` };
  }

  #object(schema: Schema, indent: string): Printed {
    const { additionalProperties: further, patternProperties, properties = {} } = schema;
    const required = new Set(schema.required);
    const members = Object.entries(properties).map(([name, property]) => ({
      label: typeKey(name) + (required.has(name) ? "" : "?"),
      type: this.print(property, `${indent}  `).text,
      schema: property,
    }));
    if (members.length === 0) {
      const isTyped = typeof further === "object" && !patternProperties;
      const values = isTyped
        ? this.print(further, indent).text
        : further === false && !patternProperties
          ? "never"
          : "unknown";
      return { text: `{ [key: string]: ${values} }` };
    }
    // An index signature must also fit the named fields, so it cannot be any narrower.
    if (further || patternProperties) members.push({ label: "[key: string]", type: "unknown", schema: {} });
    return { text: this.object(members, indent) };
  }
}
