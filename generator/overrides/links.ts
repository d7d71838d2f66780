import { sourceArgument } from "../../runtime/contract/argument-rules.js";
import type { Policy, SchemaTable, Tool } from "../../runtime/contract/index.js";
import { BUILT_IN_NAMES } from "../../runtime/contract/names.js";
import { holds } from "../../runtime/core/policy/access.js";
import { own } from "../../runtime/util/json.js";
import { formatPath } from "../../runtime/util/path.js";
import { didYouMean } from "../../runtime/util/suggest.js";
import type { Scope } from "../config/scope.js";
import type { Operation } from "../readers/reader.js";
import { ArgumentPaths } from "./argument-path.js";
import { checkReplyPaths } from "./result.js";
import type { ToolSettings } from "./tool.js";

/** A tool, with what it was made from. */
export interface BuiltTool {
  tool: Tool;
  operation: Operation;
  settings: ToolSettings;
  table: SchemaTable;
}

const noApprover = ({ roles }: Policy): string =>
  '"dual" needs a second person whose role may approve, and there is no such role. ' +
  (roles
    ? 'Add "reach:approve" to the permissions of one.'
    : 'Add roles: { approver: { permissions: ["reach:approve"] } } to the overrides, and give each tool its "permissions", or use "confirm".');

/** Checks what tools say about each other and about roles, once all have their names. */
export function linkTools(builtTools: readonly BuiltTool[], policy: Policy): void {
  const byName = new Map<string, BuiltTool>();
  for (const one of builtTools) {
    const { name } = one.tool;
    const other = byName.get(name)?.tool;
    if (other)
      one.settings
        .scopeOf("name")
        .error(`"${name}" is already the name of ${other.operation} in ${other.api}. Choose another.`);
    if (BUILT_IN_NAMES.some((builtIn) => builtIn === name))
      one.settings.scopeOf("name").error(`"${name}" is a built-in tool. Choose another name.`);
    byName.set(name, one);
  }

  const canApprove = holds(policy, { roles: Object.keys(policy.roles ?? {}) }, "reach:approve");
  for (const one of builtTools) {
    const { tool, settings } = one;
    if (tool.approval === "dual" && !canApprove) settings.scopeOf("approval").error(noApprover(policy));
    const linked = (name: string, scope: Scope, mustRead: boolean): BuiltTool | undefined => {
      const target = byName.get(name);
      if (!target) return scope.stale(`There is no tool "${name}".${didYouMean(name, byName.keys())}`);
      if (mustRead && target.tool.effect !== "read")
        return scope.stale(`"${name}" is not a read, so it cannot be run unasked.`);
      return target;
    };
    const { fallback, redirect, resource_policy: resource } = tool;
    const other = (key: "fallback" | "redirect", name: string, scope: Scope): BuiltTool | undefined => {
      if (name !== tool.name) return linked(name, scope, key === "fallback");
      // A default names one of the very tools that it applies to.
      if (settings.isDefault(key)) delete tool[key];
      else scope.error("This is the tool itself. Name another.");
      return undefined;
    };
    if (redirect) other("redirect", redirect.to, settings.scopeOf("redirect").at("to"));
    if (fallback && "tool" in fallback) {
      const scope = settings.scopeOf("fallback").at("tool");
      const standIn = other("fallback", fallback.tool, scope)?.tool;
      const missing =
        standIn?.input.required?.filter((name) => sourceArgument(tool, standIn, name) === undefined) ?? [];
      if (missing.length > 0)
        scope.stale(`"${fallback.tool}" requires ${missing.join(", ")}, which ${tool.name} does not take.`);
    }
    if (!resource) continue;

    const scope = settings.scopeOf("resource_policy");
    const roles = Object.keys(policy.roles ?? {});
    for (const [index, role] of (resource.roles ?? []).entries()) {
      if (policy.roles && !roles.includes(role))
        scope.at("roles", index).error(`There is no role "${role}".${didYouMean(role, roles)}`);
    }
    const lookup = resource.owner && linked(resource.owner.tool, scope.at("owner", "tool"), true);
    if (resource.owner && lookup) {
      checkReplyPaths({ path: resource.owner.path }, lookup.operation, lookup.table, scope.at("owner"));
      resource.owner.param = lookupArgument(resource.owner.param, lookup, one.operation, scope.at("owner"));
    }
  }
}

/** The argument of the look-up that takes the resource: the one named, or its only required one. */
function lookupArgument(
  named: string,
  { tool, operation, table }: BuiltTool,
  guarded: Operation,
  scope: Scope,
): string {
  const paths = new ArgumentPaths(operation, table);
  const required = (operation.tool.input.required ?? []).filter((name) =>
    tool.input.required?.includes(tool.arguments?.[name]?.name ?? name),
  );
  const key = named || (required.length === 1 ? required[0] : undefined);
  if (key === undefined)
    return scope.stale(`Say with "param" which argument of "${tool.name}" takes the resource.`) ?? "";
  const path = paths.find(key, scope.at("param"));
  const shared = paths.names.filter((name) => own(guarded.tool.input.properties, name));
  // A rule makes an argument that is not exposed known to the look-up, which passes the guarded call's value on.
  for (const name of shared) {
    if (!own(tool.input.properties, name) && !own(tool.arguments, name))
      tool.arguments = { ...tool.arguments, [name]: { hidden: true } };
  }
  const others = required.filter((name) => name !== path?.[0] && !shared.includes(name));
  if (path && others.length > 0)
    scope.stale(`"${tool.name}" also requires ${others.join(", ")}. Use a tool that needs only the resource.`);
  return path ? formatPath(path) : "";
}
