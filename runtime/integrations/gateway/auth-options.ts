import { z } from "zod";
import type { Variables } from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { contextSchema } from "./caller.js";

const MIN_KEY_LENGTH = 16;
const PUBLIC_KEY_ALGORITHMS = [
  ...["RS256", "RS384", "RS512", "PS256", "PS384", "PS512"],
  ...["ES256", "ES384", "ES512", "EdDSA", "Ed25519"],
] as const;
const SECRET_ALGORITHMS = ["HS256", "HS384", "HS512"] as const;

export const keySchema = z
  .string()
  .min(MIN_KEY_LENGTH, `must have ${MIN_KEY_LENGTH} characters or more. Make a key with: openssl rand -hex 32`)
  .regex(/^[!-~]*$/, "must be ASCII with no spaces");

const countOf = (...values: unknown[]): number => values.filter((value) => value !== undefined).length;

const apiKeySchema = z
  .strictObject({
    key: keySchema.optional(),
    /** The variable that holds the key. */
    key_env: z.string().optional(),
    /** Who calls with this key. No request can change what is set here. */
    context: contextSchema.required({ app_id: true }),
    /** An application that signs its users in itself, and may name them and their roles. */
    trusted: z.boolean().optional(),
  })
  .refine(({ key, key_env }) => countOf(key, key_env) === 1, "needs either key or key_env");

export const isSafeSource = (url: string): boolean =>
  /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?(\/|$))/.test(url);

const scope = z.string().regex(/^[!#-[\]-~]+$/, "must be one scope, with no spaces or quotes");
const oneOrMore = <T extends z.ZodType>(item: T) => z.union([z.array(item).min(1), item.transform((one) => [one])]);

/** Reach as a client of the issuer, for the pages that people open in a browser. */
const signInSchema = z.strictObject({
  client_id: z.string().min(1),
  client_secret_env: z.string().min(1).optional(),
  client_auth: z.enum(["basic", "body"]).optional(),
  /** Asked for beside `openid`. */
  scopes: z.array(scope).default([]),
  authorization_params: z.record(z.string(), z.string()).default({}),
});

const jwtSchema = z
  .strictObject({
    issuer: z.string().min(1),
    /** Default: the public URL of the endpoint. */
    audience: z.string().min(1).optional(),
    algorithms: z
      .array(z.enum([...PUBLIC_KEY_ALGORITHMS, ...SECRET_ALGORITHMS]))
      .min(1)
      .default([...PUBLIC_KEY_ALGORITHMS]),
    /** Default: the one in the issuer's metadata. */
    jwks_url: z.url().refine(isSafeSource, "must be https, or on this machine").optional(),
    /** PEM text. */
    public_key: z.string().optional(),
    secret_env: z.string().optional(),
    /** Context keys and the claims that fill them, beside `user_id: sub` and `roles: roles`. */
    claims: z.record(z.string(), z.string()).optional(),
    /** Default: the issuer. */
    app_id: z.string().min(1).optional(),
    /** Claims that a token must have, each with the values that it may have. */
    required_claims: z
      .record(z.string(), oneOrMore(z.union([z.string(), z.int(), z.boolean()]).transform(String)))
      .default({}),
    /** Scopes that every token must have. */
    scopes: z.array(scope).default([]),
    /** By claim, such as `scope` or `groups`: the roles that each of its values gives. */
    roles: z.record(z.string(), z.record(z.string(), oneOrMore(z.string()))).default({}),
    /** The scope with which a token may approve its own user's calls. */
    confirm_scope: scope.default("reach:confirm"),
    sign_in: signInSchema.optional(),
  })
  .refine(({ jwks_url, public_key, secret_env, issuer }) => {
    const count = countOf(jwks_url, public_key, secret_env);
    return count === 1 || (count === 0 && isSafeSource(issuer));
  }, "needs one of jwks_url, public_key and secret_env, unless the issuer is an https URL that publishes its keys")
  .refine(
    ({ algorithms, secret_env }) => algorithms.every((name) => name.startsWith("HS") === (secret_env !== undefined)),
    "takes HS algorithms with secret_env, and the others with a public key",
  )
  .refine(({ sign_in, issuer }) => !sign_in || isSafeSource(issuer), "takes sign_in only with an https issuer")
  .refine(
    ({ roles }) => Object.keys(roles.scope ?? {}).every((name) => scope.safeParse(name).success),
    "takes one scope for each key of roles.scope, with no spaces or quotes",
  );

export const authSchema = z
  .strictObject({ keys: z.array(apiKeySchema).optional(), jwt: jwtSchema.optional() })
  .refine(({ keys, jwt }) => Boolean(keys?.length || jwt), "It needs keys or jwt: Reach never serves without them.");

/** Who may call over the network. */
export type AuthOptions = z.input<typeof authSchema>;
export type JwtOptions = z.output<typeof jwtSchema>;
export type SignInOptions = z.output<typeof signInSchema>;

/** The value of a variable that the auth settings name. */
export function variableIn(env: Variables, name: string): string {
  const value = own(env, name)?.trim();
  if (!value) throw new TypeError(`${name} is not set, and the auth settings name it.`);
  return value;
}
