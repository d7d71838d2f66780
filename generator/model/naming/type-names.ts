import { digest } from "../../support/util.js";
import { isAscii, pascalCase } from "./words.js";

/** A key for the schema table, which is also the name of a TypeScript type. */
export function typeName(source: string): string {
  const name = /^[A-Z][A-Za-z0-9]*$/.test(source) ? source : pascalCase(source);
  if (name === "" || !isAscii(source)) return `${name.replace(/^(?![A-Z])/, "Schema")}${digest(source, 6)}`;
  return name.replace(/^(?=\d)/, "Schema").slice(0, 120);
}
