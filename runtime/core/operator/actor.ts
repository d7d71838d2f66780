import { type Caller, callerOf, faultInContext } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { Policy } from "../../contract/index.js";
import { holds } from "../policy/access.js";

export const APPROVE = "reach:approve";
export const OPERATE = "reach:operate";

/** A symbol, so that no JSON from a request can set it. */
const ACCOUNT = Symbol.for("reach.operator");

/**
 * The context of whoever holds the store and its key, as the `reach` command does: it has `reach:operate` for all
 * tenants, or for the one that `context` names. Where `context` names another person, the record has both.
 */
export const asOperator = (account: string, context: Context = { user_id: account }): Context => ({
  ...context,
  [ACCOUNT]: account,
});

/** A person who answers approvals, settles writes or reads the audit. */
export interface Actor {
  caller: Caller;
  /** What the record says of who acted. */
  name: { user_id?: string; via?: string };
  /** Undefined for all tenants, and null for the calls that have none. */
  tenant: string | null | undefined;
  mayApprove: boolean;
  mayOperate: boolean;
  /** It came from `asOperator`. */
  holdsStore: boolean;
  /** Why the context cannot be used, if it cannot. */
  fault?: string;
}

export function actorOf(policy: Policy, context: Context): Actor {
  const caller = callerOf(context);
  const account = Reflect.get(context, ACCOUNT) as string | undefined;
  // The record must be able to name them.
  const has = (permission: string) => caller.user !== undefined && holds(policy, context, permission);
  return {
    caller,
    name: { user_id: caller.user ?? account, ...(account && (caller.user ?? account) !== account && { via: account }) },
    tenant: caller.tenant ?? (account === undefined ? null : undefined),
    mayApprove: has(APPROVE),
    mayOperate: account !== undefined || has(OPERATE),
    holdsStore: account !== undefined,
    fault: faultInContext(context),
  };
}

export const reaches = ({ tenant }: Actor, other: string | null | undefined): boolean =>
  tenant === undefined || tenant === (other ?? null);

/** The actor, if they may settle and read the audit. Where there are no roles, it is the host that has checked. */
export function operatorOf(policy: Policy, context: Context): Actor {
  const actor = actorOf(policy, context);
  if (actor.fault) throw new TypeError(actor.fault);
  if (actor.mayOperate || policy.roles === undefined) return actor;
  throw new Error(`This takes a user_id, and a role with the permission ${OPERATE}.`);
}
