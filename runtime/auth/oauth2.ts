import type { Api, OAuth2Credential } from "../contract/index.js";
import { type Failure, Refusal, type Secrets } from "../contract/transport.js";
import { resolveAgainstApi } from "../net/base-url.js";
import type { HttpClient } from "../net/client.js";
import { decodeBody } from "../net/decode.js";
import { failureOf } from "../net/failure.js";
import { isRecord } from "../util/json.js";
import { formsOf } from "../util/scrub.js";
import { BEARER, basicSecrets, NO_SECRETS, tokenSecrets } from "./secrets.js";

const TOKEN_TIMEOUT_MS = 30_000;
const MAX_RENEWAL_LEAD_MS = 60_000;
/** For a token that does not say how long it lasts. A 401 renews it sooner. */
const DEFAULT_LIFETIME_S = 3600;

/** The token endpoint is down or slow. Nothing was sent to the API, so `failure` can stand for the attempt. */
export class TokenUnavailable extends Refusal {
  constructor(readonly failure: Failure) {
    super("misconfigured", failure.message);
  }
}

export interface Grant {
  api: Api;
  url?: string;
  credential: OAuth2Credential;
  id: string;
  secret: string;
  signal: AbortSignal;
}

export interface Token {
  secrets: Secrets;
  renewAt: number;
  expiresAt: number;
}

/** Asks for a token with the client credentials flow. Rejects with a Refusal. */
export async function requestToken(client: HttpClient, { api, url, credential, id, secret }: Grant): Promise<Token> {
  const endpoint = resolveAgainstApi(credential.token_url, api, url);
  const form = new URLSearchParams({ grant_type: "client_credentials" });
  if (credential.scopes?.length) form.set("scope", credential.scopes.join(" "));
  const inBody = credential.client_auth === "body";
  if (inBody) {
    form.set("client_id", id);
    form.set("client_secret", secret);
  }
  // RFC 6749, 2.3.1: both are URL-encoded before they are joined.
  const login = inBody ? NO_SECRETS : basicSecrets(encodeURIComponent(id), encodeURIComponent(secret));
  const secrets = { ...login, values: [...login.values, ...formsOf(secret)] };

  const askedAt = Date.now();
  const received = await client.send(
    {
      method: "POST",
      origin: endpoint.origin,
      path: endpoint.pathname + endpoint.search,
      headers: new Map([
        ["accept", "application/json"],
        ["content-type", "application/x-www-form-urlencoded"],
      ]),
      body: form.toString(),
      tls: client.loadTls(api),
      redirects: "none",
    },
    // Other calls may be waiting for this token, so no one caller's signal ends the request.
    { signal: AbortSignal.timeout(TOKEN_TIMEOUT_MS), secrets, headers: {} },
  );

  const noToken = `The API "${api.name}" got no OAuth2 token from ${endpoint.origin}.`;
  if ("ok" in received || received.status >= 300 || received.flaw) {
    const { unauthenticated: _, ...failure } = "ok" in received ? received : failureOf(received, secrets);
    const message = `${noToken} ${failure.message}`;
    if (failure.transient) throw new TokenUnavailable({ ...failure, message, applied: "no" });
    const check = `The operator must check ${credential.client_id_env} and ${credential.client_secret_env}.`;
    throw new Refusal("misconfigured", `${message} ${check}`);
  }
  const { data } = decodeBody(received);
  if (!isRecord(data) || typeof data.access_token !== "string" || data.access_token === "") {
    throw new Refusal("misconfigured", `${noToken} The reply has no access_token.`);
  }
  const seconds = Number(data.expires_in ?? Number.NaN);
  const lifetime = (seconds >= 0 ? seconds : DEFAULT_LIFETIME_S) * 1000;
  const bearer = tokenSecrets(data.access_token, BEARER, "The OAuth2 access token");
  return {
    secrets: { ...bearer, values: [...bearer.values, ...formsOf(secret)] },
    renewAt: askedAt + lifetime - Math.min(MAX_RENEWAL_LEAD_MS, lifetime / 4),
    expiresAt: askedAt + lifetime,
  };
}
