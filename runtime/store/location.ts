import { resolve } from "node:path";

export const DEFAULT_STORE = ".reach/reach.db";

export type Location =
  { kind: "file"; file: string } | { kind: "postgres"; url: string } | { kind: "memory" } | { kind: "unknown" };

/** A file's path is fixed here, so that a later change of directory cannot start a second store. */
export function locationOf(store: string): Location {
  if (store === ":memory:") return { kind: "memory" };
  if (/^postgres(ql)?:\/\//i.test(store)) return { kind: "postgres", url: store };
  return /^[\w+.-]{2,}:\/|^file:/.test(store) ? { kind: "unknown" } : { kind: "file", file: resolve(store) };
}
