import { isRecord, own, setOwn } from "../../runtime/util/json.js";
import { mapMembers } from "../../runtime/util/values.js";
import { Document } from "../support/source/document.js";
import { list, type Raw, record } from "../support/source/raw.js";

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
 * `value: 1.10` may be a version, and `12e45` a commit. As in a spec, wire values stay text until a schema's type says
 * that they are numbers. `spelled` is the same file, parsed as a spec is.
 */
function keepSpelling(node: unknown, spelled: unknown, inEnum = false): void {
  if (typeof node !== "object" || node === null) return;
  for (const [key, inner] of Object.entries(node)) {
    const written = own(Object(spelled), key);
    if (key === "params" && isRecord(inner)) markNumerals(inner, record(written));
    if (typeof inner === "number" && (inEnum || key === "value" || key === "equals"))
      setOwn<unknown>(node as Raw, key, written);
    else if (SCHEMA_KEY.test(key)) keepSchemaSpelling(inner, written, false);
    // A fallback's value is a result, which no schema reads.
    else if (key !== "fallback") keepSpelling(inner, written, key === "enum");
  }
}

/** The key of an object that stands for an unquoted `2.50`, until a schema says whether that is text or a number. */
export const NUMERAL = "$numeral";

/** Inside a list or a map, plain text would not do: an untyped place takes `1.0` as a number and `"1.0"` as text. */
function markNumerals(params: Raw, spelled: Raw): void {
  const marked = (value: unknown, written: unknown): unknown =>
    typeof value === "number" && typeof written === "string"
      ? { [NUMERAL]: written }
      : mapMembers(value, (member, key) => marked(member, own(Object(written), String(key))));
  for (const [name, settings] of Object.entries(params)) {
    if (!isRecord(settings)) continue;
    const written = record(own(spelled, name));
    if (typeof settings.value === "object") settings.value = marked(settings.value, written.value);
    if (settings.default !== undefined) settings.default = marked(settings.default, written.default);
  }
}

/** Text is among a schema's types, or among those of its items or branches. */
function takesText({ type, items, anyOf, oneOf }: Raw): boolean {
  const parts = [items, ...list(anyOf), ...list(oneOf)].filter(isRecord);
  return [type].flat().includes("string") || parts.some(takesText);
}

/** In a schema, a number keeps its spelling where the schema that it is written in takes text. */
function keepSchemaSpelling(node: unknown, spelled: unknown, inText: boolean): void {
  if (typeof node !== "object" || node === null) return;
  const isText = isRecord(node) ? takesText(node) : inText;
  for (const [key, inner] of Object.entries(node)) {
    const written = own(Object(spelled), key);
    if (typeof inner === "number" && isText) setOwn<unknown>(node as Raw, key, written);
    else keepSchemaSpelling(inner, written, isText);
  }
}
