import { createPublicKey, hash, timingSafeEqual } from "node:crypto";
import { createRemoteJWKSet, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { Context } from "../../contract/context.js";
import type { Variables } from "../../contract/transport.js";
import { isRecord, mapValues, own } from "../../util/json.js";
import { type AuthOptions, authSchema, type JwtOptions, keySchema } from "./auth-options.js";
import { contextSchema, type Principal } from "./caller.js";
import { faultsOf, HttpRefusal } from "./refusal.js";

const MIN_SECRET_BYTES = 32;
const CLOCK_TOLERANCE_SECONDS = 5;

const digestOf = (key: string): Buffer => hash("sha256", key, "buffer");

/** Gives the function that says who sent a request. It throws at once if the options would not keep anyone out. */
export function createAuthentication(options: AuthOptions, env: Variables): (headers: Headers) => Promise<Principal> {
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
  const verify = jwt && verifierFor(jwt, env);

  return async (headers) => {
    const bearer = /^Bearer +(\S+)$/i.exec(headers.get("authorization") ?? "")?.[1];
    const key = headers.get("x-api-key");
    const given = key ?? bearer;
    if (given === undefined)
      throw new HttpRefusal(401, "Send an API key in X-API-Key, or a bearer token in Authorization.");
    const digest = digestOf(given);
    // Every key is compared, so that the time taken says nothing of which one matched.
    const [match] = known.filter((each) => timingSafeEqual(each.digest, digest));
    if (match) return match.principal;
    if (verify && key === null) return { context: await verify(given), trusted: false, kind: "jwt" };
    throw new HttpRefusal(401, "The API key is not valid.");
  };
}

function variable(env: Variables, name: string): string {
  const value = own(env, name)?.trim();
  if (!value) throw new TypeError(`${name} is not set, and the auth settings name it.`);
  return value;
}

function keyIn(env: Variables, name: string): string {
  const key = keySchema.safeParse(variable(env, name));
  if (!key.success) throw new TypeError(`${name} ${faultsOf(key.error)}`);
  return key.data;
}

function keysOf({ jwks_url, public_key, secret_env = "" }: JwtOptions, env: Variables): JWTVerifyGetKey {
  if (jwks_url !== undefined) return createRemoteJWKSet(new URL(jwks_url));
  if (public_key === undefined) {
    const secret = Buffer.from(variable(env, secret_env));
    if (secret.length < MIN_SECRET_BYTES)
      throw new TypeError(`${secret_env} must have ${MIN_SECRET_BYTES} bytes or more.`);
    return () => secret;
  }
  try {
    const key = createPublicKey(public_key);
    return () => key;
  } catch {
    throw new TypeError("jwt.public_key must be a public key in PEM form.");
  }
}

function verifierFor(jwt: JwtOptions, env: Variables): (token: string) => Promise<Context> {
  const { issuer, audience, algorithms, app_id = issuer } = jwt;
  const keys = keysOf(jwt, env);
  const rules = { issuer, audience, algorithms, requiredClaims: ["exp"], clockTolerance: CLOCK_TOLERANCE_SECONDS };
  const claims = { user_id: "sub", roles: "roles", ...jwt.claims };
  return async (token) => {
    const { payload } = await jwtVerify(token, keys, rules).catch((error: unknown) => {
      throw refusalFor(error, jwt);
    });
    const found = mapValues<string, unknown>(claims, (name) => claimOf(payload, name) ?? undefined);
    if (typeof found.roles === "string") found.roles = found.roles.split(" ");
    const context = contextSchema.required({ user_id: true }).safeParse({ ...found, app_id: found.app_id ?? app_id });
    if (!context.success) throw new HttpRefusal(401, `The token's claims name no caller. ${faultsOf(context.error)}`);
    if (Object.values(found).flat().some(wasRounded)) {
      throw new HttpRefusal(401, "The token has a number above 2^53. Its issuer must write it as text.");
    }
    return context.data;
  };
}

/** Perhaps to another tenant's id. */
const wasRounded = (claim: unknown): boolean => Number.isInteger(claim) && !Number.isSafeInteger(claim);

/** A name is taken whole first, since `https://example.com/roles` has dots of its own. */
const claimOf = (payload: JWTPayload, name: string): unknown =>
  own(payload, name) ??
  name.split(".").reduce((value: unknown, key) => (isRecord(value) ? own(value, key) : undefined), payload);

function refusalFor(error: unknown, { jwks_url }: JwtOptions): HttpRefusal {
  if (error instanceof errors.JWTExpired) return new HttpRefusal(401, "The token has expired.");
  const isAboutKeySet = !(error instanceof errors.JOSEError) || /GENERIC|JWKS_TIMEOUT|JWKS_INVALID/.test(error.code);
  if (jwks_url !== undefined && isAboutKeySet)
    return new HttpRefusal(503, "The token issuer's keys cannot be fetched.");
  const claim = error instanceof errors.JWTClaimValidationFailed ? ` Check its ${error.claim} claim.` : "";
  return new HttpRefusal(401, `The token is not valid.${claim}`);
}
