import { createPublicKey } from "node:crypto";
import { createRemoteJWKSet, customFetch, errors, type JWTPayload, type JWTVerifyGetKey, jwtVerify } from "jose";
import type { AuthorizationServer } from "oauth4webapi";
import { discover } from "../../../auth/oauth2/discovery.js";
import { createProviderClient, fetchOver } from "../../../auth/oauth2/fetch.js";
import type { Variables } from "../../../contract/transport.js";
import { isSafeSource, type JwtOptions, variableIn } from "../auth-options.js";
import { HttpRefusal } from "../refusal.js";

const MIN_SECRET_BYTES = 32;
const CLOCK_TOLERANCE_SECONDS = 5;

/** The identity provider that the auth settings name. */
export class Issuer {
  readonly fetch: ReturnType<typeof fetchOver>;
  readonly #keys: JWTVerifyGetKey;
  #metadata?: Promise<AuthorizationServer>;

  /** Throws at once if the settings could not check a token. */
  constructor(
    readonly settings: JwtOptions,
    private readonly audience: string | string[],
    env: Variables,
  ) {
    this.fetch = fetchOver(createProviderClient(env));
    this.#keys = this.#keysIn(env);
  }

  /** Fetched when it is first needed, and again after a failure. */
  metadata(): Promise<AuthorizationServer> {
    this.#metadata ??= discover(new URL(this.settings.issuer), this.fetch).then((found) => {
      const endpoints = [found?.jwks_uri, found?.authorization_endpoint, found?.token_endpoint];
      if (found && endpoints.every((url) => url === undefined || isSafeSource(url))) return found;
      this.#metadata = undefined;
      throw new HttpRefusal(503, "The token issuer's metadata cannot be fetched, or names a URL that is not https.");
    });
    return this.#metadata;
  }

  /** The claims of an access token that was issued for this server. Rejects with an HttpRefusal. */
  async verify(token: string): Promise<JWTPayload> {
    const { issuer, algorithms, public_key, secret_env } = this.settings;
    const rules = { issuer, audience: this.audience, algorithms, clockTolerance: CLOCK_TOLERANCE_SECONDS };
    try {
      return (await jwtVerify(token, this.#keys, { ...rules, requiredClaims: ["exp"] })).payload;
    } catch (error) {
      throw refusalFor(error, (public_key ?? secret_env) === undefined);
    }
  }

  #keysIn(env: Variables): JWTVerifyGetKey {
    const { jwks_url, public_key, secret_env } = this.settings;
    if (secret_env !== undefined) {
      const secret = Buffer.from(variableIn(env, secret_env));
      if (secret.length >= MIN_SECRET_BYTES) return () => secret;
      throw new TypeError(`${secret_env} must have ${MIN_SECRET_BYTES} bytes or more.`);
    }
    if (public_key !== undefined) {
      try {
        const key = createPublicKey(public_key);
        return () => key;
      } catch {
        throw new TypeError("jwt.public_key must be a public key in PEM form.");
      }
    }
    let remote: JWTVerifyGetKey | undefined;
    return async (header, token) => {
      const url = jwks_url ?? (await this.metadata()).jwks_uri ?? "";
      remote ??= createRemoteJWKSet(new URL(url), { [customFetch]: this.fetch });
      return remote(header, token);
    };
  }
}

function refusalFor(error: unknown, hasRemoteKeys: boolean): HttpRefusal {
  if (error instanceof HttpRefusal) return error;
  if (error instanceof errors.JWTExpired) return new HttpRefusal(401, "The token has expired.");
  const isAboutKeySet = !(error instanceof errors.JOSEError) || /GENERIC|JWKS_TIMEOUT|JWKS_INVALID/.test(error.code);
  if (hasRemoteKeys && isAboutKeySet) return new HttpRefusal(503, "The token issuer's keys cannot be fetched.");
  const claim = error instanceof errors.JWTClaimValidationFailed ? ` Check its ${error.claim} claim.` : "";
  return new HttpRefusal(401, `The token is not valid.${claim}`);
}
