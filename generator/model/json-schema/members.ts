// What a schema says about the items of a list and the fields of an object.

import type { Schema } from "../../../runtime/contract/schema/schema.js";
import { isRecord, setOwn } from "../../../runtime/util/json.js";
import { flag, list, type Raw, record, texts } from "../../support/source/raw.js";
import { append, isEmpty, unique } from "../../support/util.js";
import { collectFacets } from "./facets.js";
import type { MergeContext } from "./merge.js";
import { portablePattern } from "./pattern.js";
import type { Spec } from "./spec.js";

const valuesAt = (nodes: readonly Raw[], key: string): unknown[] =>
  nodes.map((node) => node[key]).filter((value) => value !== undefined && value !== null);

export function addItems(schema: Schema, written: readonly Raw[], { convert }: MergeContext): void {
  const isOldTuple = (node: Raw): boolean => Array.isArray(node.items) && node.additionalItems !== undefined;
  const nodes = written.map((node) =>
    isOldTuple(node) ? { prefixItems: node.items, items: node.additionalItems } : node,
  );
  const tuple = list(valuesAt(nodes, "prefixItems")[0]);
  if (tuple.length > 0) schema.prefixItems = tuple.map((item) => convert([item], "Item"));
  // Otherwise a list in `items`, which OpenAPI does not allow, names the kinds of item.
  const items = valuesAt(nodes, "items").map((item) => (Array.isArray(item) ? { anyOf: item } : item));
  const values = nodes.flatMap((node) => list(node.enum)).filter((value) => typeof value !== "object");
  if (schema.type === "array" && values.length > 0) items.push({ enum: values });
  if (items.length > 0 || schema.type === "array") schema.items = convert(items, "Item");
  const contained = valuesAt(nodes, "contains").filter(() => !nodes.some((node) => node.minContains === 0));
  if (contained.length > 0) schema.contains = convert(contained.slice(0, 1), "Item");
}

/** Adds `properties`. Gives the nodes for each field, also for those that do not travel this way, and the required names. */
function addDeclared(schema: Schema, nodes: readonly Raw[], { convert, spec, direction }: MergeContext) {
  const declared = new Map<string, unknown[]>();
  const required = new Set<string>();
  // Inherited fields come first, as they would in a class.
  const ordered = nodes[0]?.allOf ? [...nodes.slice(1), nodes[0]] : nodes;
  for (const node of ordered) {
    const listed = record(node.properties);
    for (const name of Object.keys(listed)) {
      const property = listed[name];
      if (!isRecord(property) && typeof property !== "boolean" && property !== null) continue;
      append(declared, name, property);
      if (flag(record(property).required)) required.add(name);
    }
    if (Array.isArray(node.required)) for (const name of texts(node.required)) required.add(name);
  }

  const absent = direction === "request" ? "readOnly" : "writeOnly";
  const properties: Record<string, Schema> = {};
  const left: string[] = [];
  declared.forEach((parts, name) => {
    const isAbsent = hasFlag(parts, absent, spec);
    if (isAbsent) left.push(name);
    // Upstreams do return such fields, so a reply's schema marks them for masking.
    if (isAbsent && direction === "response") setOwn(properties, name, { ...convert(parts, name), writeOnly: true });
    if (!isAbsent) setOwn(properties, name, convert(parts, name));
  });
  for (const name of left) required.delete(name);
  if (direction === "request" && left.length > 0) schema.refused = left;
  if (declared.size > 0) schema.properties = properties;
  return { declared, required };
}

export function addProperties(schema: Schema, nodes: readonly Raw[], context: MergeContext): void {
  const { convert } = context;
  const { declared, required } = addDeclared(schema, nodes, context);

  const further = valuesAt(nodes, "additionalProperties");
  // Once `allOf` is merged the two mean the same, unless a field may be declared somewhere else.
  const isWhole = !nodes.some(
    (node) => node.oneOf ?? node.anyOf ?? node.if ?? node.dependentSchemas ?? node.$dynamicRef,
  );
  if (further.length === 0 && isWhole) further.push(...valuesAt(nodes, "unevaluatedProperties").slice(-1));
  const patterned = nodes.flatMap((node) => Object.entries(record(node.patternProperties)));
  const patterns = patterned.flatMap(([source, part]) => {
    const pattern = portablePattern(source);
    return pattern === undefined ? [] : [[pattern, convert([part], "Value")] as const];
  });
  if (patterns.length > 0) schema.patternProperties = Object.fromEntries(patterns);
  if (further.length > 0 && patterns.length === patterned.length) {
    const values = further.some((part) => flag(part) === false) ? false : convert(further, "Value");
    schema.additionalProperties = values && (isEmpty(values) || values);
  }

  const closed = schema.additionalProperties === false && patterns.length === 0;
  const needed = [...required].filter((name) => !closed || declared.has(name));
  if (needed.length > 0) schema.required = needed;
  if (!nodes.some((node) => node.propertyNames ?? node.dependentRequired ?? node.dependencies)) return;
  const names = valuesAt(nodes, "propertyNames");
  if (names.length > 0) schema.propertyNames = convert(names, "Key");
  const dependent = nodes
    .flatMap((node) => Object.entries(record(node.dependentRequired ?? node.dependencies)))
    .filter(([, others]) => Array.isArray(others));
  if (dependent.length > 0) {
    schema.dependentRequired = Object.fromEntries(dependent.map(([name, others]) => [name, unique(texts(others))]));
  }
}

function hasFlag(parts: readonly unknown[], key: string, spec: Spec): boolean {
  const [only] = parts;
  if (parts.length === 1 && isRecord(only) && !(only.$ref ?? only.allOf)) return flag(only[key]) === true;
  const says = collectFacets(parts, spec).filter(({ node }) => node[key] !== undefined);
  return flag((says.findLast((facet) => !facet.inherited) ?? says[0])?.node[key]) === true;
}
