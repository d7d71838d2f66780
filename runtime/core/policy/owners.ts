import { type Context, idOf } from "../../contract/context.js";
import type { DataScope, ResourcePolicy } from "../../contract/index.js";
import { roleNames } from "./access.js";

/** The owners whose resources the caller may reach under this policy. */
export function allowedOwners(policy: ResourcePolicy, scope: DataScope, context: Context): ReadonlySet<string> | "all" {
  const { rule = "self_only" } = policy;
  if (rule === "any" || (rule === "scoped" && scope === "all")) return "all";
  if (rule === "self_or_role" && policy.roles?.some((role) => roleNames(context).includes(role))) return "all";
  const user = idOf(context.user_id);
  if (user === undefined) return new Set();
  const lists = rule === "scoped" ? [context.own_ids, scope === "team" ? context.team_ids : []] : [];
  const others = lists.flatMap((list) => (Array.isArray(list) ? list : [])).flatMap((id) => idOf(id) ?? []);
  return new Set([user, ...others]);
}
