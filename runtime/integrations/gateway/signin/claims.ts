import type { Context } from "../../../contract/context.js";
import { isRecord, mapValues, own } from "../../../util/json.js";
import type { JwtOptions } from "../auth-options.js";
import { contextSchema } from "../caller.js";
import { faultsOf, HttpRefusal } from "../refusal.js";

export type Claims = Readonly<Record<string, unknown>>;

/** A name is taken whole first, since `https://example.com/roles` has dots of its own. */
const claimOf = (claims: Claims, name: string): unknown =>
  own(claims, name) ??
  name.split(".").reduce((value: unknown, key) => (isRecord(value) ? own(value, key) : undefined), claims);

/** Issuers write a token's scopes as `scope` or `scp`, as a list or with spaces between. */
export const scopesOf = ({ scope, scp }: Claims): string[] =>
  [scope ?? scp].flat().flatMap((text) => (typeof text === "string" ? (text.match(/\S+/g) ?? []) : []));

/** A claim's one value, or each of its list, as text. */
function valuesOf(claims: Claims, name: string): string[] {
  if (name === "scope") return scopesOf(claims);
  return [claimOf(claims, name) ?? []].flat().flatMap((value) => (typeof value === "object" ? [] : String(value)));
}

/** Perhaps to another tenant's id. */
const wasRounded = (claim: unknown): boolean => Number.isInteger(claim) && !Number.isSafeInteger(claim);

/** The caller whom verified claims name. Throws an HttpRefusal. */
export function contextOfClaims(claims: Claims, jwt: JwtOptions): Context {
  for (const [name, allowed] of Object.entries(jwt.required_claims)) {
    if (!valuesOf(claims, name).some((value) => allowed.includes(value)))
      throw new HttpRefusal(401, `The token is not valid. Check its ${name} claim.`);
  }
  const names = { user_id: "sub", roles: "roles", ...jwt.claims };
  const found = mapValues<string, unknown>(names, (name) => claimOf(claims, name) ?? undefined);
  if (typeof found.roles === "string") found.roles = found.roles.split(" ");
  // A claim whose values are mapped to roles does not also name roles itself.
  if (Object.hasOwn(jwt.roles, names.roles)) found.roles = undefined;

  const parsed = contextSchema
    .required({ user_id: true })
    .safeParse({ ...found, app_id: found.app_id ?? jwt.app_id ?? jwt.issuer });
  if (!parsed.success) throw new HttpRefusal(401, `The token's claims name no caller. ${faultsOf(parsed.error)}`);
  // Callers without a tenant would all share one.
  if (jwt.claims?.tenant_id !== undefined && !found.tenant_id && found.tenant_id !== 0)
    throw new HttpRefusal(401, `The token names no tenant. Check its ${jwt.claims.tenant_id} claim.`);
  if (Object.values(found).flat().some(wasRounded))
    throw new HttpRefusal(401, "The token has a number above 2^53. Its issuer must write it as text.");

  const mapped = Object.entries(jwt.roles).flatMap(([name, rolesBy]) =>
    valuesOf(claims, name).flatMap((value) => own(rolesBy, value) ?? []),
  );
  const context: Context = parsed.data;
  return mapped.length === 0 ? context : { ...context, roles: [...new Set([...(context.roles ?? []), ...mapped])] };
}
