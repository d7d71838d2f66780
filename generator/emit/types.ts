import { refName, type Schema, type SchemaType, typesOf } from "../../runtime/contract/schema/schema.js";
import { ownValues } from "../model/schemas.js";
import { unique } from "../support/util.js";
import { docComment, inert, typeKey } from "./syntax.js";

/** A type's text, and its loosest operator, which decides where it needs brackets. */
interface Printed {
  text: string;
  operator?: "|" | "&";
}

const UNKNOWN: Printed = { text: "unknown" };

function union(members: readonly Printed[]): Printed {
  if (members.includes(UNKNOWN)) return UNKNOWN;
  const texts = unique(members.map((member) => member.text));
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

export function schemaComment(schema: Schema, indent = ""): string {
  const tags: string[] = [];
  if (schema.default !== undefined) tags.push(`@default ${inert(JSON.stringify(schema.default))}`);
  if (schema.examples) tags.push(`@example ${inert(JSON.stringify(schema.examples[0]))}`);
  if (schema.deprecated) tags.push("@deprecated");
  return docComment(schema.description, tags, indent);
}

/** Prints schemas as TypeScript types for one module, and notes what that module must import. */
export class TypePrinter {
  usesTable = false;
  usesReach = false;

  /** `namespace` goes before the name of each type in the schema table. */
  constructor(private readonly namespace: string) {}

  declaration(name: string, schema: Schema): string {
    const { text, operator } = this.#print(schema, "");
    const isInterface = operator === undefined && text.startsWith("{\n") && text.endsWith("}");
    return isInterface ? `export interface ${name} ${text}` : `export type ${name} = ${text};`;
  }

  #reach(name: string): Printed {
    this.usesReach = true;
    return { text: `reach.${name}` };
  }

  #print(schema: Schema, indent: string): Printed {
    if (schema.anyOf && schema.format === "byte") return this.#reach("Bytes");
    if (schema.anyOf && schema.format === "binary") {
      return this.#reach(schema.anyOf.some((branch) => branch.properties?.filename) ? "Upload" : "Download");
    }
    const values = ownValues(schema);
    if (values?.every((value) => typeof value !== "object" || value === null)) {
      return union(values.map((value) => ({ text: JSON.stringify(value) })));
    }
    if (schema.$ref) {
      this.usesTable = true;
      return { text: this.namespace + refName(schema.$ref) };
    }

    const branches = schema.anyOf ?? schema.oneOf;
    if (!branches && !schema.allOf) return this.#own(schema, indent);
    const print = (part: Schema): Printed => this.#print(part, indent);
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
    if (type === "integer") return schema.format?.endsWith("int64") ? this.#reach("Int64") : { text: "number" };
    if (type !== "array") return { text: type };
    const kinds = [...(schema.prefixItems ?? []), ...(schema.items ? [schema.items] : [])];
    const { text, operator } = kinds.length === 0 ? UNKNOWN : union(kinds.map((item) => this.#print(item, indent)));
    return { text: operator ? `(${text})[]` : `${text}[]` };
  }

  #object(schema: Schema, indent: string): Printed {
    const { additionalProperties: further, patternProperties, properties = {} } = schema;
    const inner = `${indent}  `;
    const required = new Set(schema.required);
    let members = "";
    for (const name in properties) {
      const property = properties[name] as Schema;
      const optional = required.has(name) ? "" : "?";
      members += `${schemaComment(property, inner)}${inner}${typeKey(name)}${optional}: ${this.#print(property, inner).text};\n`;
    }
    if (members === "") {
      const isTyped = typeof further === "object" && !patternProperties;
      const values = isTyped
        ? this.#print(further, indent).text
        : further === false && !patternProperties
          ? "never"
          : "unknown";
      return { text: `{ [key: string]: ${values} }` };
    }
    // An index signature must also fit the named fields, so it cannot be any narrower.
    if (further || patternProperties) members += `${inner}[key: string]: unknown;\n`;
    return { text: `{\n${members}${indent}}` };
  }
}
