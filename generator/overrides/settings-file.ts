import { isRecord, own, setOwn } from "../../runtime/json.js";
import { Document } from "../source/document.js";

/** Parses the overrides or a tools file. Throws BadInput. */
export function readSettings(file: string, text: string): Document {
  const document = new Document(file, text, "settings");
  keepSpelling(document.value, new Document(file, text).value);
  return document;
}

/** Keys that begin with `x-` are a place for YAML anchors. */
export const withoutAnchors = (node: unknown): unknown =>
  isRecord(node) ? Object.fromEntries(Object.entries(node).filter(([key]) => !key.startsWith("x-"))) : node;

const SCHEMA_KEY = /^(input_schema|output_schema|\$defs)$/;

/**
 * `value: 1.10` may be a version, and `12e45` a commit. As in a spec, wire values and the numbers in schemas stay text
 * until a schema's type says that they are numbers. `spelled` is the same file, parsed as a spec is.
 */
function keepSpelling(node: unknown, spelled: unknown, within?: "enum" | "schema"): void {
  if (typeof node !== "object" || node === null) return;
  for (const [key, inner] of Object.entries(node)) {
    const written = own(Object(spelled), key);
    if (typeof inner === "number" && (within || key === "value" || key === "equals"))
      setOwn<unknown>(node as Record<string, unknown>, key, written);
    else if (within === "schema" || SCHEMA_KEY.test(key)) keepSpelling(inner, written, "schema");
    // A fallback's value is a result, which no schema reads.
    else if (key !== "fallback") keepSpelling(inner, written, key === "enum" ? key : undefined);
  }
}
