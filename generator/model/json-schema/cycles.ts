import { refName, type Schema } from "../../../runtime/contract/schema/schema.js";
import { MAX_NESTING } from "../../support/limits.js";

/**
 * Removes the branches through which a schema is itself again with no object or list between (`A: oneOf [A, B]`).
 * They allow nothing new, and a validator would follow them for ever. Gives the names nested past the limit.
 */
export function cutBareCycles(table: Record<string, Schema>): string[] {
  const heights = new Map<string, number>();
  const open = new Set<string>();

  const visit = (name: string): number => {
    const known = heights.get(name);
    if (known !== undefined) return known;
    if (open.size > MAX_NESTING) return Number.POSITIVE_INFINITY;
    let below = 0;
    const cut = (schema: Schema): Schema | undefined => {
      if (schema.$ref !== undefined) {
        if (open.has(refName(schema.$ref))) return undefined;
        below = Math.max(below, visit(refName(schema.$ref)));
      }
      if (!(schema.anyOf ?? schema.oneOf ?? schema.allOf ?? schema.not ?? schema.if)) return schema;
      const copy = { ...schema };
      for (const key of ["anyOf", "oneOf", "allOf"] as const) {
        const kept = schema[key]?.flatMap((branch) => cut(branch) ?? []);
        if (kept?.length) copy[key] = kept;
        else delete copy[key];
      }
      for (const key of ["not", "if", "then", "else"] as const) {
        const kept = schema[key] && cut(schema[key]);
        if (kept) copy[key] = kept;
        else delete copy[key];
      }
      return copy;
    };
    open.add(name);
    table[name] = cut(table[name] ?? {}) ?? {};
    open.delete(name);
    heights.set(name, below + 1);
    return below + 1;
  };

  return Object.keys(table)
    .sort()
    .filter((name) => visit(name) > MAX_NESTING);
}
