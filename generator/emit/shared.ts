import { isDeepStrictEqual } from "node:util";
import type { Api, Catalog, Tool } from "../../runtime/contract/index.js";
import { SHAREABLE } from "../../runtime/contract/lock.js";
import { groupBy } from "../support/util.js";

/** The API or tool that has some keys' values already, so that they are written only once. */
export interface Original {
  of: Api | Tool;
  keys: readonly string[];
}

/** Below this, a reference is no shorter than the value. */
const MIN_SHARED_LENGTH = 60;

function sameKeys<T>(copy: T, original: T, keys: readonly (keyof T & string)[]): string[] {
  return keys.filter(
    (key) => JSON.stringify(copy[key] ?? {}).length >= MIN_SHARED_LENGTH && isDeepStrictEqual(copy[key], original[key]),
  );
}

/** For each API that shares another's spec and its schema table, and for each of its tools, what is there already. */
export function originalsIn({ apis, tools }: Catalog): Map<Api | Tool, Original> {
  const originals = new Map<Api | Tool, Original>();
  for (const api of apis) {
    const original = apis.find(({ name, schemas }) => name === api.spec && schemas === api.schemas);
    if (!original) continue;
    originals.set(api, { of: original, keys: sameKeys(api, original, SHAREABLE.apis) });
    const toolsOf = ({ name }: Api): Tool[] => tools.filter((tool: Tool) => tool.api === name);
    const byOperation = groupBy(toolsOf(original), ({ operation }) => operation);
    for (const tool of toolsOf(api)) {
      const [best] = (byOperation.get(tool.operation) ?? [])
        .map((twin) => ({ of: twin, keys: sameKeys(tool, twin, SHAREABLE.tools) }))
        .sort((a, b) => b.keys.length - a.keys.length);
      if (best?.keys.length) originals.set(tool, best);
    }
  }
  return originals;
}

/** A copy with a stand-in for each value that its original has. */
export function withStandIns<T>(item: T, original: Original | undefined, standIn: (key: string) => unknown): T {
  return original ? { ...item, ...Object.fromEntries(original.keys.map((key) => [key, standIn(key)])) } : item;
}
