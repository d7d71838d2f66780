import type { Paging, SchemaTable } from "../../runtime/contract/index.js";
import { placeOf } from "../../runtime/contract/schema/place.js";
import { isOffset } from "../../runtime/core/results/paging.js";
import { parsePath } from "../../runtime/util/path.js";
import type { Scope } from "../config/scope.js";
import type { Operation } from "../readers/reader.js";
import { type ArgumentPaths, callerPath } from "./argument-path.js";
import type { Arguments } from "./arguments.js";
import { checkReplyPaths } from "./result.js";

/** An offset goes up by the length of a list, so it must be clear which. */
function checkCountable(operation: Operation, table: SchemaTable, scope: Scope): void {
  const reply = placeOf(operation.tool.output ?? {}, table);
  const lists = [...reply.fields].filter((name) => reply.child(name).has("array"));
  if (lists.length > 1) scope.stale(`Say with "more" which list the offset counts: ${lists.join(" or ")}.`);
}

/** The `paging` of the overrides, with the caller's name for its argument. */
export function readPaging(
  { param, ...reply }: Paging & { param: string },
  scope: Scope,
  paths: ArgumentPaths,
  rewritten: Arguments,
): Paging | undefined {
  const { operation, table } = paths;
  checkReplyPaths(reply, operation, table, scope);
  const path = paths.findByAnyName(param, scope.at("param"));
  const shown = path && callerPath(path, rewritten);
  if (reply.next === undefined && reply.more === undefined && isOffset(param)) checkCountable(operation, table, scope);
  if (path && !shown) scope.at("param").stale(`"${param}" is hidden from the caller, who needs it to turn the page.`);
  return shown ? { param: shown, ...reply } : undefined;
}

/** The paging that a reader inferred, unless the overrides have hidden its argument. */
export function keptPaging(inferred: Paging | undefined, rewritten: Arguments): Paging | undefined {
  const param = inferred?.param && callerPath(parsePath(inferred.param), rewritten);
  return param ? { ...inferred, param } : undefined;
}
