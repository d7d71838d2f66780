import type { Effect, ResourcePolicy } from "../../runtime/contract/index.js";
import { formatPath } from "../../runtime/util/path.js";
import type { ToolOverrides } from "../config/schema.js";
import type { Scope } from "../config/scope.js";
import { defined, unlessEmpty } from "../support/util.js";
import type { ArgumentPaths } from "./argument-path.js";
import { checkReplyPaths } from "./result.js";

/** A `resource_policy` in the operation's own names. Its look-up is linked once every tool has its name. */
export function readResourcePolicy(
  { rule, roles, param, result, owner }: NonNullable<ToolOverrides["resource_policy"]>,
  scope: Scope,
  paths: ArgumentPaths,
  effect: Effect,
): ResourcePolicy {
  if (result !== undefined && effect !== "read") {
    scope.at("result").stale('A look at the reply would come too late for a write. Name the resource with "param".');
  }
  if (rule !== "any" && (param === undefined) === (result === undefined)) {
    scope.error('Name the resource with either "param" or "result", or set "rule: any".');
  }
  if ((rule === "self_or_role") !== (roles !== undefined)) scope.error('"roles" and "rule: self_or_role" go together.');
  checkReplyPaths({ result }, paths.operation, paths.table, scope);
  const path = param === undefined ? undefined : paths.findByAnyName(param, scope.at("param"));
  return defined({
    rule,
    roles,
    param: path && formatPath(path),
    twins: path && unlessEmpty(paths.twins(path).map(formatPath)),
    result,
    owner: owner && { ...owner, param: owner.param ?? "" },
  });
}
