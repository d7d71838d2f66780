import { isRecord } from "../../../runtime/util/json.js";
import { MAX_NESTING } from "../../support/limits.js";
import { flag, list, type Raw } from "../../support/source/raw.js";
import { CONSTRAINT_KEYS } from "./keywords.js";
import type { Spec, Target } from "./spec.js";

/** One node that speaks about a value. A schema is all of its facets at once. */
export interface Facet {
  node: Raw;
  /** Beside a `$ref` before OpenAPI 3.1, only descriptions and flags count. */
  constrains: boolean;
  /** Reached through a reference, so its description is about the named schema. */
  inherited: boolean;
}

export const isNullable = (node: Raw): boolean => flag(node.nullable ?? node["x-nullable"]) === true;

export function targetOf(node: Raw, spec: Spec): Target | undefined {
  const ref = node.$ref ?? node.$dynamicRef;
  if (typeof ref === "string") return spec.target(node, ref);
  return node.$recursiveRef === undefined ? undefined : spec.recursiveTarget(node);
}

/** What the node is merged with: its `allOf`, and a union that leaves no choice. */
function partsOf(node: Raw): unknown[] {
  if (!(node.allOf ?? node.oneOf ?? node.anyOf)) return [];
  const lone = [node.oneOf, node.anyOf].map(list).filter((branches) => branches.length === 1);
  return [...list(node.allOf), ...lone.flat()];
}

const siblingsCount = (node: Raw, spec: Spec): boolean => spec.version >= "3.1" || typeof node.$ref !== "string";

function hasConstraints(node: Raw): boolean {
  for (const key in node) if (CONSTRAINT_KEYS.has(key)) return true;
  return list(node.oneOf).length > 1 || list(node.anyOf).length > 1;
}

/** Flattens references and `allOf`, outermost first. */
export function collectFacets(nodes: readonly unknown[], spec: Spec): Facet[] {
  const facets: Facet[] = [];
  const seen = new Set<unknown>();
  const visit = (node: unknown, inherited: boolean, depth: number): void => {
    if (node === false) facets.push({ node: { not: {} }, constrains: true, inherited });
    if (!isRecord(node) || seen.has(node)) return;
    if (depth > MAX_NESTING) throw spec.fault(`This schema extends more than ${MAX_NESTING} levels of others.`, node);
    seen.add(node);
    const constrains = siblingsCount(node, spec);
    facets.push({ node, constrains, inherited });
    const target = targetOf(node, spec);
    if (target) visit(target.node, true, depth + 1);
    if (constrains) for (const part of partsOf(node)) visit(part, inherited, depth + 1);
  };
  for (const node of nodes) visit(node, false, 0);
  return facets;
}

/** Where the nodes only put notes around one reference, which can then stay a reference. */
export function asAlias(nodes: readonly unknown[], spec: Spec): { target: Target; notes: Raw[] } | undefined {
  const notes: Raw[] = [];
  let target: Target | undefined;
  const pending = [...nodes];
  for (const node of pending) {
    if (node === false) return undefined;
    if (!isRecord(node)) continue;
    const constrains = siblingsCount(node, spec);
    if (constrains && hasConstraints(node)) return undefined;
    const next = targetOf(node, spec);
    if (next && target && next.node !== target.node) return undefined;
    target ??= next;
    notes.push(node);
    if (constrains) pending.push(...partsOf(node));
  }
  return target && { target, notes };
}
