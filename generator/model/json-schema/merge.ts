import type { Schema, SchemaType } from "../../../runtime/contract/schema/schema.js";
import { isRecord, type Json } from "../../../runtime/util/json.js";
import { list, type Raw, record } from "../../support/source/raw.js";
import { unique } from "../../support/util.js";
import { plainText, sentences } from "../prose.js";
import { bytesSchema, type Direction, orNull } from "../schemas.js";
import { dropContradictions } from "./contradictions.js";
import type { Discriminators } from "./discriminator.js";
import { type Facet, isNullable, targetOf } from "./facets.js";
import { addBounds, allowedValues, declaredTypes } from "./keywords.js";
import { addItems, addProperties } from "./members.js";
import { addNotes, descriptionOf } from "./notes.js";
import type { Spec } from "./spec.js";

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
  if (context.direction === "request") dropContradictions(schema);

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
      // A subtype may extend a parent whose union lists that subtype. The union is then settled, and is left out.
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
