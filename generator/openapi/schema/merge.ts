import { isRecord, type Json, setOwn } from "../../../runtime/json.js";
import type { Schema, SchemaType } from "../../../runtime/schema/schema.js";
import { plainText, sentences } from "../../prose.js";
import { bytesSchema, type Direction, orNull } from "../../schemas.js";
import { flag, list, type Raw, record, texts } from "../../source/raw.js";
import { append, isEmpty, unique } from "../../util.js";
import type { Spec } from "../spec.js";
import type { Discriminators } from "./discriminator.js";
import { collectFacets, type Facet, isNullable, targetOf } from "./facets.js";
import { addBounds, addNotes, allowedValues, declaredTypes, descriptionOf } from "./keywords.js";
import { portablePattern } from "./pattern.js";

export interface MergeContext {
  spec: Spec;
  direction: Direction;
  discriminators: Discriminators;
  /** Converts the nodes that together describe a part of the value. `step` helps to name it. */
  convert(nodes: readonly unknown[], step: string): Schema;
}

/** Makes one JSON Schema of everything that a spec says about a value. */
export function mergeFacets(facets: readonly Facet[], context: MergeContext): Schema {
  const all = facets.map((facet) => facet.node);
  const nodes = facets.filter((facet) => facet.constrains).map((facet) => facet.node);
  const unions = unionsOf(nodes, context.spec);
  const constants = unions.length === 1 ? asEnum(unions[0]?.branches ?? []) : undefined;
  if (constants) nodes.push(constants.node);

  const types = commonTypes(nodes);
  const schema: Schema = {};
  if (types.length > 0) schema.type = types.length === 1 ? types[0] : types;
  const descriptions = all.map(descriptionOf);
  const description =
    descriptions.find((text, index) => text && !facets[index]?.inherited) ?? descriptions.findLast(Boolean);
  if (description || constants?.legend)
    schema.description = constants?.legend ? sentences(description, constants.legend) : description;

  const isList = types.includes("array");
  // Swagger specs often put the items' enum on the list.
  const values = isList ? undefined : allowedValues(nodes, types);
  if (values?.length === 1 && nodes.some((node) => node.const !== undefined)) schema.const = values[0];
  else if (values) schema.enum = values;
  if (values?.includes(null) && types.length > 0 && !types.includes("null")) schema.type = [...types, "null"];
  for (const node of nodes) addBounds(schema, node);
  addNotes(schema, all, types, context.direction);

  if (isList || types.length === 0) addItems(schema, nodes, context);
  if (types.includes("object") || types.length === 0) addProperties(schema, nodes, context);
  if (!constants) addUnions(schema, unions, context);
  addConditions(schema, nodes, context);

  const isBytes = schema.format === "byte" && types.includes("string") && !values;
  const result = isBytes ? bytesSchema(context.direction, description) : schema;
  return allowsNull(facets) || (isBytes && types.includes("null")) ? orNull(result) : result;
}

/** `nullable` counts on the outermost node or one that only wraps, or where every typed part has it. */
function allowsNull(facets: readonly Facet[]): boolean {
  if (!facets.some(({ node }) => isNullable(node))) return false;
  const isTyped = ({ node }: Facet): boolean => node.type !== undefined && node.allOf === undefined;
  return (
    facets.some((facet) => isNullable(facet.node) && !isTyped(facet)) ||
    facets.filter(isTyped).every(({ node }) => isNullable(node))
  );
}

/** The types that every node allows. Where they share none, a later node is taken to replace an earlier one. */
function commonTypes(nodes: readonly Raw[]): SchemaType[] {
  let common: SchemaType[] = [];
  for (const node of nodes) {
    const types = declaredTypes(node);
    if (common.length === 0) common = types;
    if (types.length === 0 || types === common) continue;
    const fits = (type: SchemaType, others: SchemaType[]): boolean =>
      others.includes(type) || (type === "integer" && others.includes("number"));
    const shared = unique([
      ...common.filter((type) => fits(type, types)),
      ...types.filter((type) => fits(type, common)),
    ]);
    common = shared.length > 0 ? shared : types;
  }
  if (common.length > 0 || nodes.some((node) => node.oneOf ?? node.anyOf)) return common;
  if (nodes.some((node) => isRecord(node.properties) || isRecord(node.additionalProperties))) return ["object"];
  if (nodes.some((node) => isRecord(node.items))) return ["array"];
  const values = nodes.flatMap((node) => list(node.enum));
  return values.length > 0 && values.every((value) => typeof value === "string") ? ["string"] : [];
}

const valuesAt = (nodes: readonly Raw[], key: string): unknown[] =>
  nodes.map((node) => node[key]).filter((value) => value !== undefined && value !== null);

function addItems(schema: Schema, written: readonly Raw[], { convert }: MergeContext): void {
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

function addProperties(schema: Schema, nodes: readonly Raw[], { convert, spec, direction }: MergeContext): void {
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
  for (const [name, parts] of declared) {
    if (hasFlag(parts, absent, spec)) required.delete(name);
    else setOwn(properties, name, convert(parts, name));
  }
  if (declared.size > 0) schema.properties = properties;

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

interface Union {
  keyword: "oneOf" | "anyOf";
  node: Raw;
  branches: unknown[];
}

function unionsOf(nodes: readonly Raw[], spec: Spec): Union[] {
  const unions: Union[] = [];
  for (const node of nodes) {
    for (const keyword of ["oneOf", "anyOf"] as const) {
      if (node[keyword] === undefined) continue;
      const branches = list(node[keyword]);
      // A subtype that extends a parent which lists it has made the choice already.
      const chosen =
        node !== nodes[0] && branches.some((branch) => nodes.includes(targetOf(record(branch), spec)?.node as Raw));
      if (branches.length > 1 && !chosen) unions.push({ keyword, node, branches });
    }
  }
  return unions;
}

/** A union of constants is an enum with a word on each value. */
function asEnum(branches: readonly unknown[]): { node: Raw; legend: string } | undefined {
  const isConstant = (branch: unknown): branch is Raw =>
    isRecord(branch) &&
    (branch.const !== undefined || list(branch.enum).length === 1) &&
    Object.keys(branch).every((key) => /^(const|enum|type|title|description|x-.*)$/.test(key));
  if (!branches.every(isConstant)) return undefined;
  const values = branches.map((branch) => (branch.const === undefined ? list(branch.enum)[0] : branch.const) as Json);
  const meanings = branches.flatMap((branch, index) => {
    const meaning = plainText(branch.description ?? branch.title).replace(/\.$/, "");
    const value = JSON.stringify(values[index]);
    return meaning && `"${meaning.toLowerCase()}"` !== value.toLowerCase() ? [`${value}: ${meaning}`] : [];
  });
  const isTyped = branches.every((branch) => branch.type !== undefined);
  return {
    node: { enum: values, type: isTyped ? branches.flatMap(declaredTypes) : undefined },
    legend: meanings.join("; "),
  };
}

function addUnions(schema: Schema, unions: readonly Union[], { convert, discriminators }: MergeContext): void {
  for (const { keyword, node, branches } of unions) {
    const variants = discriminators.branches(node, branches).map((variant) => convert(variant, "Option"));
    if (schema.oneOf ?? schema.anyOf) schema.allOf = [...(schema.allOf ?? []), { [keyword]: variants }];
    else schema[keyword] = variants;
  }
}

function addConditions(schema: Schema, nodes: readonly Raw[], { convert }: MergeContext): void {
  for (const node of nodes) {
    if (node.not === undefined && node.if === undefined) continue;
    const condition: Schema = {};
    for (const key of ["not", "if", "then", "else"] as const) {
      const applies = key === "not" || (node.if !== undefined && (node.then ?? node.else) !== undefined);
      if (applies && (isRecord(node[key]) || typeof node[key] === "boolean"))
        condition[key] = convert([node[key]], key);
    }
    if (schema.not ?? schema.if) schema.allOf = [...(schema.allOf ?? []), condition];
    else Object.assign(schema, condition);
  }
}
