import type { Context } from "../../../contract/context.js";
import type { Reach } from "../../../reach.js";
import type { Principal } from "../caller.js";
import { HttpRefusal } from "../refusal.js";

/** The scopes that the token lacks, and whose roles would let the caller use a tool, or any tool. */
function scopesThatHelp(reach: Reach, { token }: Principal, context: Context, tool?: string): string[] {
  const lacking = Object.entries(token?.settings.roles.scope ?? {}).filter(([scope]) => !token?.scopes.includes(scope));
  const mayUse = (more: readonly string[]): boolean =>
    reach
      .list({ ...context, roles: [...(context.roles ?? []), ...more] })
      .some(({ name }) => tool === undefined || name === tool);
  if (lacking.length === 0 || mayUse([])) return [];
  return lacking.filter(([, roles]) => mayUse(roles)).map(([scope]) => scope);
}

/** A client asks for exactly the scopes in the challenge, so those that it has are listed too. */
function insufficientScope({ token }: Principal, more: readonly string[], message: string): HttpRefusal {
  const known = [...(token?.settings.scopes ?? []), ...Object.keys(token?.settings.roles.scope ?? {})];
  const held = known.filter((scope) => token?.scopes.includes(scope));
  return new HttpRefusal(403, message, [...new Set([...held, ...more])]);
}

/** Says why a caller may use none of the tools, since an empty list looks like a fault. Undefined if they may use some. */
export function whyNoTools(reach: Reach, principal: Principal, context: Context): HttpRefusal | undefined {
  const hidden = reach.list(context).length > 0 ? 0 : reach.list(context, { all: true }).length;
  if (hidden === 0) return undefined;
  const roles = context.roles?.length ? `the roles ${context.roles.join(", ")}` : "no role";
  const lead = `This caller has ${roles}, and so may use none of the ${hidden} tools.`;
  const scopes = scopesThatHelp(reach, principal, context);
  if (scopes.length > 0)
    return insufficientScope(principal, scopes, `${lead} Sign in with the scope ${scopes.join(" or ")}.`);
  const advice = principal.token
    ? "The operator must map the token's scopes or claims to roles, with jwt.roles in the auth settings."
    : "The operator must give it a role in the auth settings.";
  return new HttpRefusal(403, `${lead} ${advice}`);
}

/** Has a client sign in again where one more scope would let it use the tool. */
export function requireScopeFor(reach: Reach, principal: Principal, context: Context, tool: string): void {
  const [scope] = scopesThatHelp(reach, principal, context, tool);
  if (scope !== undefined)
    throw insufficientScope(principal, [scope], `This tool needs a token with the scope ${scope}.`);
}

/** A token that calls tools may be in a model's reach, so it cannot by that alone say yes to what it asked for. */
export function requireConfirmScope(principal: Principal): void {
  const { token } = principal;
  if (!token || token.scopes.includes(token.settings.confirm_scope)) return;
  const scope = token.settings.confirm_scope;
  throw insufficientScope(principal, [scope], `Approving your own call needs a token with the scope ${scope}.`);
}
