// What a schema says for its reader: descriptions, examples and defaults.

import type { Schema, SchemaType } from "../../../runtime/contract/schema/schema.js";
import { isRecord, type Json, own } from "../../../runtime/util/json.js";
import { mapMembers } from "../../../runtime/util/values.js";
import { flag, list, type Raw, record } from "../../support/source/raw.js";
import { distinct } from "../../support/util.js";
import { plainText } from "../prose.js";
import type { Direction } from "../schemas.js";
import { asTyped, declaredTypes } from "./keywords.js";

const MAX_EXAMPLES = 2;
const MAX_EXAMPLE_LENGTH = 200;

/** `example`, and `examples` as a list or as OpenAPI's map of Example Objects. */
export function examplesOf(node: Raw, types: readonly SchemaType[]): Json[] {
  if (node.example === undefined && node.examples === undefined && node["x-example"] === undefined) return [];
  const named = isRecord(node.examples) ? Object.values(node.examples).filter(isRecord) : [];
  const all = [
    node.example,
    node["x-example"],
    ...list(node.examples),
    ...named.map((one) => one.dataValue ?? one.value),
  ];
  const typed = all.flatMap((value) => {
    const example = value === undefined || value === "" ? undefined : asTyped(value, types);
    return example === undefined || example === null || JSON.stringify(example).length > MAX_EXAMPLE_LENGTH
      ? []
      : [example];
  });
  return distinct(typed).slice(0, MAX_EXAMPLES);
}

/** A title is mostly the field's name again, but some tools put its comment there. */
export function descriptionOf(node: Raw): string {
  const title = node.description === undefined ? plainText(node.title) : "";
  return plainText(node.description) || (/( \S+){3}|[^\p{ASCII}]/u.test(title) ? title : "");
}

/** In YAML the `1.0` in a list is read as text, until the schema beside it says that it is a number. */
function withTypedMembers(value: unknown, node: Raw): unknown {
  return mapMembers(value, (member, key) => {
    const inner = record(typeof key === "number" ? node.items : own(record(node.properties), key));
    return asTyped(withTypedMembers(member, inner), declaredTypes(inner)) ?? member;
  });
}

/** Adds what the nodes say for the reader's sake. The first to say a thing wins. */
export function addNotes(
  schema: Schema,
  nodes: readonly Raw[],
  types: readonly SchemaType[],
  direction: Direction,
): void {
  for (const node of nodes) {
    if (flag(node.deprecated)) schema.deprecated = true;
    if (direction === "response") continue;
    const fallback =
      node.default === undefined || "default" in schema
        ? undefined
        : asTyped(withTypedMembers(node.default, node), types);
    if (fallback !== undefined && (schema.enum?.includes(fallback) ?? true)) schema.default = fallback;
    const examples = schema.examples || schema.enum ? [] : examplesOf(node, types);
    if (examples.length > 0) schema.examples = examples;
  }
}
