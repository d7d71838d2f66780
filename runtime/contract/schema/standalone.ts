import { own } from "../../util/json.js";
import { cached, jsonBytes } from "../../util/values.js";
import { typeKeyword } from "./place.js";
import { childrenOf, mapChildren, reachableNames, refName, type Schema, type SchemaTable } from "./schema.js";
import { relaxOneOf } from "./unions.js";

export type Standalone<S extends Schema = Schema> = S & { $defs?: SchemaTable };

const MAX_COPIED_BYTES = 200;
const MAX_INLINED_DEPTH = 16;

/**
 * The whole schema with no table beside it. What is used once, or is tiny, is inlined; the rest goes
 * to `$defs`, so the result is never much larger than its parts.
 */
export function standaloneSchema<S extends Schema>(schema: S, table: SchemaTable): Standalone<S> {
  const uses = countUses(schema, table);
  const shared = new Set<string>();

  const write = (node: Schema, depth: number): Schema => {
    const { $ref, ...beside } = node;
    if ($ref === undefined)
      return mapChildren(inStandardTerms(relaxOneOf(node, table)), (child) => write(child, depth));
    const name = refName($ref);
    const target = own(table, name) ?? {};
    if (isTiny(target) || (uses.get(name) === 1 && depth < MAX_INLINED_DEPTH)) {
      return write({ ...target, ...beside }, depth + 1);
    }
    shared.add(name);
    // Some clients send JSON text for a property whose type they cannot see.
    return { $ref, ...typeKeyword(node, table), ...write(beside, depth) };
  };

  const root = write(schema, 0) as S;
  const definitions: [string, Schema][] = [];
  for (const name of shared) definitions.push([name, write(own(table, name) ?? {}, 0)]);
  return definitions.length === 0 ? root : { ...root, $defs: Object.fromEntries(definitions) };
}

/** Without Reach's own keywords, which no model or provider knows. */
export const inStandardTerms = ({ filled: _, refused: __, ...standard }: Schema): Schema => standard;

const tiny = new WeakMap<Schema, boolean>();

const isTiny = (schema: Schema): boolean =>
  cached(tiny, schema, () => jsonBytes(schema) <= MAX_COPIED_BYTES && directRefs(schema).length === 0);

function countUses(schema: Schema, table: SchemaTable): Map<string, number> {
  const uses = new Map<string, number>();
  const parts = [...reachableNames([schema], table)].map((name) => own(table, name) ?? {});
  for (const name of [schema, ...parts].flatMap(directRefs)) uses.set(name, (uses.get(name) ?? 0) + 1);
  return uses;
}

const refs = new WeakMap<Schema, string[]>();

/** The name in each `$ref` of this schema, without following any. */
export function directRefs(schema: Schema): string[] {
  return cached(refs, schema, () => {
    const names: string[] = [];
    const pending = [schema];
    for (const node of pending) {
      if (node.$ref !== undefined) names.push(refName(node.$ref));
      childrenOf(node, pending);
    }
    return names;
  });
}
