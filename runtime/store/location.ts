import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";

export const DEFAULT_STORE = ".reach/reach.db";

export type Location =
  { kind: "file"; file: string } | { kind: "postgres"; url: string } | { kind: "memory" } | { kind: "unknown" };

export interface StoreSettings {
  location: Location;
  secret?: string;
  /** The key to which the store is about to be rotated, or has been. */
  newSecret?: string;
  /** The most connections to PostgreSQL. */
  poolSize?: number;
}

interface StoreOptions {
  store?: string;
  key?: string;
  newKey?: string;
  storePoolSize?: number;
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

/**
 * Each option wins over its variable. A program that is started outside its `project` makes no second store there, but
 * it never leaves one that is in use.
 */
export function settingsOf(options: StoreOptions, project?: string): StoreSettings {
  const here = storeOf(options);
  const { REACH_KEY, REACH_NEW_KEY, REACH_STORE_POOL_SIZE } = options.env ?? process.env;
  return {
    location: locationOf(existsSync(here) ? here : storeOf(options, project)),
    secret: (options.key ?? REACH_KEY)?.trim() || undefined,
    newSecret: (options.newKey ?? REACH_NEW_KEY)?.trim() || undefined,
    poolSize: options.storePoolSize ?? (REACH_STORE_POOL_SIZE ? Number(REACH_STORE_POOL_SIZE) : undefined),
  };
}

export function locationOf(store: string): Location {
  if (store === ":memory:") return { kind: "memory" };
  if (/^postgres(ql)?:\/\//i.test(store)) return { kind: "postgres", url: store };
  return /^[\w+.-]{2,}:\/|^file:/.test(store) ? { kind: "unknown" } : { kind: "file", file: store };
}
