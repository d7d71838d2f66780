import { z } from "zod";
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

const hasOne = (...values: unknown[]): boolean => values.filter((value) => value !== undefined).length === 1;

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
  .refine(({ key, key_env }) => hasOne(key, key_env), "needs either key or key_env");

const isSafeSource = (url: string): boolean => /^(https:|http:\/\/(localhost|127\.0\.0\.1|\[::1\])(:\d+)?\/)/.test(url);

const jwtSchema = z
  .strictObject({
    issuer: z.string().min(1),
    audience: z.string().min(1),
    algorithms: z.array(z.enum([...PUBLIC_KEY_ALGORITHMS, ...SECRET_ALGORITHMS])).min(1),
    jwks_url: z.url().refine(isSafeSource, "must be https, or on this machine").optional(),
    /** PEM text. */
    public_key: z.string().optional(),
    secret_env: z.string().optional(),
    /** Context keys and the claims that fill them, beside `user_id: sub` and `roles: roles`. */
    claims: z.record(z.string(), z.string()).optional(),
    /** Default: the issuer. */
    app_id: z.string().min(1).optional(),
  })
  .refine(
    (jwt) => hasOne(jwt.jwks_url, jwt.public_key, jwt.secret_env),
    "needs one of jwks_url, public_key and secret_env",
  )
  .refine(
    ({ algorithms, secret_env }) => algorithms.every((name) => name.startsWith("HS") === (secret_env !== undefined)),
    "takes HS algorithms with secret_env, and the others with a public key",
  );

export const authSchema = z
  .strictObject({ keys: z.array(apiKeySchema).optional(), jwt: jwtSchema.optional() })
  .refine(({ keys, jwt }) => Boolean(keys?.length || jwt), "It needs keys or jwt: Reach never serves without them.");

/** Who may call over the network. */
export type AuthOptions = z.input<typeof authSchema>;
export type JwtOptions = z.output<typeof jwtSchema>;
