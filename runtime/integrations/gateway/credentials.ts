import { hash, timingSafeEqual } from "node:crypto";
import { CALLER_TOKEN } from "../../auth/request.js";
import type { Variables } from "../../contract/transport.js";
import { type AuthOptions, authSchema, type JwtOptions, keySchema, variableIn } from "./auth-options.js";
import type { Principal } from "./caller.js";
import { faultsOf, HttpRefusal } from "./refusal.js";
import { contextOfClaims, scopesOf } from "./signin/claims.js";
import { Issuer } from "./signin/issuer.js";
import type { Resource } from "./signin/resource.js";

const digestOf = (key: string): Buffer => hash("sha256", key, "buffer");

/** `authenticate` says who sent a request. This throws at once if the options would not keep anyone out. */
export function createAuthentication(options: AuthOptions, env: Variables, resource?: Resource) {
  const parsed = authSchema.safeParse(options);
  if (!parsed.success) throw new TypeError(`The auth settings are not valid. ${faultsOf(parsed.error)}`);
  const { keys = [], jwt } = parsed.data;
  const known = keys.map(({ key, key_env = "", context, trusted = false }) => ({
    digest: digestOf(key ?? keyIn(env, key_env)),
    principal: { context, trusted, kind: "key" } satisfies Principal,
  }));
  if (new Set(known.map(({ digest }) => digest.toString("hex"))).size < known.length) {
    throw new TypeError("Two API keys have the same value. Give each its own.");
  }
  const issuer = jwt && new Issuer(jwt, audienceOf(jwt, resource), env);

  async function authenticate(headers: Headers): Promise<Principal> {
    const bearer = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    const key = headers.get("x-api-key");
    const given = key ?? bearer;
    if (given === undefined)
      throw new HttpRefusal(401, "Send an API key in X-API-Key, or a bearer token in Authorization.");
    const digest = digestOf(given);
    // Every key is compared, so that the time taken says nothing of which one matched.
    const [match] = known.filter((each) => timingSafeEqual(each.digest, digest));
    if (match) return match.principal;
    if (issuer && key === null) return principalOf(given, issuer);
    throw new HttpRefusal(401, "The API key is not valid.");
  }
  return { authenticate, issuer };
}

function keyIn(env: Variables, name: string): string {
  const key = keySchema.safeParse(variableIn(env, name));
  if (!key.success) throw new TypeError(`${name} ${faultsOf(key.error)}`);
  return key.data;
}

function audienceOf({ audience }: JwtOptions, resource?: Resource): string | string[] {
  const accepted = audience ?? resource?.audiences;
  if (accepted) return accepted;
  throw new TypeError("The auth settings are not valid. jwt.audience: is needed, unless the server has a public URL");
}

async function principalOf(token: string, issuer: Issuer): Promise<Principal> {
  const { settings } = issuer;
  const claims = await issuer.verify(token);
  const context = { ...contextOfClaims(claims, settings), [CALLER_TOKEN]: () => token };
  const scopes = scopesOf(claims);
  if (!settings.scopes.every((scope) => scopes.includes(scope))) {
    throw new HttpRefusal(403, `The token needs the scopes: ${settings.scopes.join(" ")}.`, settings.scopes);
  }
  return { context, trusted: false, kind: "jwt", token: { scopes, settings } };
}
