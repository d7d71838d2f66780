import { homedir } from "node:os";
import { resolve } from "node:path";

export const DEFAULT_STORE = ".reach/reach.db";

export type Location =
  { kind: "file"; file: string } | { kind: "postgres"; url: string } | { kind: "memory" } | { kind: "unknown" };

interface StoreOptions {
  store?: string;
  env?: Readonly<Record<string, string | undefined>>;
}

/**
 * The option `store`, else `REACH_STORE`, else the default. A file's path is made absolute from `folder`, so that a
 * later change of directory cannot start a second store.
 */
export function storeOf({ store, env = process.env }: StoreOptions, folder = "."): string {
  const named = store || env.REACH_STORE || DEFAULT_STORE;
  // No shell expands `~` in an MCP client's settings or in a .env file.
  const expanded = named.replace(/^~(?=[/\\]|$)/, () => homedir());
  return locationOf(named).kind === "file" ? resolve(folder, expanded) : named;
}

export function locationOf(store: string): Location {
  if (store === ":memory:") return { kind: "memory" };
  if (/^postgres(ql)?:\/\//i.test(store)) return { kind: "postgres", url: store };
  return /^[\w+.-]{2,}:\/|^file:/.test(store) ? { kind: "unknown" } : { kind: "file", file: store };
}
