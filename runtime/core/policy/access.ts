import type { Context } from "../../contract/context.js";
import type { Approval, DataScope, Effect, Policy, Role, Tool } from "../../contract/index.js";
import { own } from "../../util/json.js";

const DEFAULT_APPROVAL: Readonly<Record<Effect, Approval>> = { read: "none", write: "confirm", destructive: "deny" };
/** From the narrowest to the widest. */
export const SCOPES: readonly DataScope[] = ["own", "team", "all"];

export const approvalOf = (tool: Tool): Approval => tool.approval ?? DEFAULT_APPROVAL[tool.effect];

/** Whether a caller may use a tool at all, and the rule that says so. */
export type Access = { allowed: true; rule: string; scope: DataScope } | { allowed: false; rule: string; why: string };

export const roleNames = ({ roles }: Context): readonly string[] => (Array.isArray(roles) ? roles : []);

const rolesOf = (policy: Policy, context: Context): Role[] =>
  roleNames(context).flatMap((name) => own(policy.roles, name) ?? []);

export const grants = (role: Role, permission: string): boolean =>
  role.permissions.some((held) =>
    held.endsWith("*") ? permission.startsWith(held.slice(0, -1)) : held === permission,
  );

export const holds = (policy: Policy, context: Context, permission: string): boolean =>
  rolesOf(policy, context).some((role) => grants(role, permission));

const widest = (roles: readonly Role[]): number =>
  Math.max(0, ...roles.map((role) => SCOPES.indexOf(role.data_scope ?? "all")));

export function accessTo(tool: Tool, policy: Policy, context: Context): Access {
  const refuse = (rule: string, why: string): Access => ({ allowed: false, rule, why });
  if (approvalOf(tool) === "deny") {
    return refuse(
      "approval:deny",
      tool.approval ? "it is switched off" : "it is destructive, and no override allows it",
    );
  }
  const { permissions, resource_policy: resources } = tool;
  if (permissions === undefined && policy.roles !== undefined) {
    return refuse("permissions:unset", "it has no permissions, so no role may use it");
  }
  const roles = rolesOf(policy, context);
  const granting = (permissions ?? []).map((permission) => roles.filter((role) => grants(role, permission)));
  const missing = permissions?.find((_, index) => granting[index]?.length === 0);
  if (missing !== undefined) return refuse(`permissions:${missing}`, `the caller lacks the permission ${missing}`);

  // A role's wide scope counts only for the permissions that this same role grants.
  const scope = SCOPES[granting.length > 0 ? Math.min(...granting.map(widest)) : widest(roles)] ?? "own";
  if (resources === undefined && roles.length > 0 && scope !== "all") {
    return refuse(`data_scope:${scope}`, `it has no resource_policy, and the caller's data scope is ${scope}`);
  }
  return { allowed: true, rule: `permissions:${permissions?.join(",") || "open"}`, scope };
}
