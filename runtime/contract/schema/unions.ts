import { resolve, type Schema, type SchemaTable } from "./schema.js";

/**
 * Real specs let the branches of a `oneOf` overlap, which would refuse honest values.
 * It stays a `oneOf` only where each branch requires a key that no other branch knows.
 */
export function relaxOneOf(schema: Schema, table: SchemaTable): Schema {
  if (schema.oneOf === undefined || areExclusive(schema.oneOf, table)) return schema;
  const { oneOf, ...rest } = schema;
  return withAnyOf(rest, oneOf);
}

export function withAnyOf(schema: Schema, anyOf: readonly Schema[]): Schema {
  return schema.anyOf === undefined ? { ...schema, anyOf } : { ...schema, allOf: [...(schema.allOf ?? []), { anyOf }] };
}

function areExclusive(branches: readonly Schema[], table: SchemaTable): boolean {
  const resolved = branches.map((branch) => resolve(branch, table));
  if (!resolved.every((branch) => branch.required?.length)) return false;
  const knownTo = new Map<string, number>();
  for (const { properties = {}, required = [] } of resolved) {
    for (const key of new Set([...Object.keys(properties), ...required])) knownTo.set(key, (knownTo.get(key) ?? 0) + 1);
  }
  return resolved.every((branch) => branch.required?.some((key) => knownTo.get(key) === 1));
}
