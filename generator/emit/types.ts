import type { Schema } from "../../runtime/contract/schema/schema.js";
import { type Member, type NamedType, SchemaPrinter } from "../../runtime/contract/schema/typescript.js";
import { docComment, inert } from "./syntax.js";

export function schemaComment(schema: Schema, indent = ""): string {
  const tags: string[] = [];
  if (schema.default !== undefined) tags.push(`@default ${inert(JSON.stringify(schema.default))}`);
  if (schema.examples) tags.push(`@example ${inert(JSON.stringify(schema.examples[0]))}`);
  if (schema.deprecated) tags.push("@deprecated");
  return docComment(schema.description, tags, indent);
}

/** Prints schemas as TypeScript types for one module, and notes what that module must import. */
export class TypePrinter extends SchemaPrinter {
  usesTable = false;
  usesReach = false;

  /** `namespace` goes before the name of each type in the schema table. */
  constructor(private readonly namespace: string) {
    super();
  }

  declaration(name: string, schema: Schema): string {
    const { text, operator } = this.print(schema);
    const isInterface = operator === undefined && text.startsWith("{\n") && text.endsWith("}");
    return isInterface ? `export interface ${name} ${text}` : `export type ${name} = ${text};`;
  }

  protected reference(name: string): string {
    this.usesTable = true;
    return this.namespace + name;
  }

  protected named(name: NamedType): string {
    this.usesReach = true;
    return `reach.${name}`;
  }

  protected object(members: readonly Member[], indent: string): string {
    const inner = `${indent}  `;
    const lines = members.map(
      ({ label, type, schema }) => `${schemaComment(schema, inner)}${inner}${label}: ${type};\n`,
    );
    return `{\n${lines.join("")}${indent}}`;
  }
}
