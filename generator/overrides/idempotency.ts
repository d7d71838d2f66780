import type { Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import { specName } from "./argument-path.js";
import type { Edits } from "./edits.js";

/** Reach makes the key, so the caller no longer sees the argument that carries it. */
export function claimKeyPlace(key: NonNullable<Tool["idempotency"]>, scope: Scope, edits: Edits): Tool["idempotency"] {
  const { paths } = edits;
  if ("header" in key) {
    const isHeader = (name: string): boolean =>
      own(paths.operation.sources, name)?.place === "header" &&
      specName(paths.operation, name).toLowerCase() === key.header.toLowerCase();
    for (const name of paths.names.filter(isHeader)) edits.supply([name], scope);
    return key;
  }
  const path = paths.find(key.field, scope.at("field"));
  if (path) edits.supply(path, scope);
  return path && { field: formatPath(path) };
}
