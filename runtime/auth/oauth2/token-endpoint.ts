import * as oauth from "oauth4webapi";
import type { Api, OAuth2Credential } from "../../contract/index.js";
import { Refusal, type Secrets } from "../../contract/transport.js";
import { resolveAgainstApi } from "../../net/base-url.js";
import type { HttpClient } from "../../net/client.js";
import { decodeBody } from "../../net/decode.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { isRecord } from "../../util/json.js";
import { formsOf } from "../../util/scrub.js";
import { TokenRefused, TokenUnavailable } from "../errors.js";
import type { Values } from "../schemes/scheme.js";
import { BEARER, basicSecrets, NO_SECRETS, tokenSecrets } from "../secrets.js";
import { type FetchInit, sendOver } from "./fetch.js";

const MAX_RENEWAL_LEAD_MS = 60_000;
/** The fields of a request that an error may not repeat. */
const SECRET_FIELDS = ["code", "code_verifier", "refresh_token", "subject_token", "assertion", "token"];

/** Reach as the client of one API's provider. */
export interface OAuthClient {
  http: HttpClient;
  api: Api;
  /** The API's URL, as it was set at run time. */
  url?: string;
  credential: OAuth2Credential;
  values: Values;
}

/** Times are milliseconds since 1970. They are absent where the provider did not say how long the token lasts. */
export interface Token {
  access: string;
  refresh?: string;
  /** Those that were granted, where the provider says. */
  scopes?: string[];
  renewAt?: number;
  expiresAt?: number;
}

export const tokenUrlOf = ({ credential, api, url }: OAuthClient): URL =>
  resolveAgainstApi(credential.token_url, api, url);

/** The provider and the client, as the library takes them. */
export function partiesOf(client: OAuthClient): [oauth.AuthorizationServer, oauth.Client] {
  const { origin, href } = tokenUrlOf(client);
  return [{ issuer: origin, token_endpoint: href }, { client_id: client.values.client_id ?? "" }];
}

/** The library's own Basic header also escapes `-` and `_`, which many providers do not undo. */
export function clientAuthOf(
  credential: Pick<OAuth2Credential, "flow" | "client_auth">,
  values: Values,
): oauth.ClientAuth {
  const { client_id = "", client_secret } = values;
  // An assertion names its client itself.
  if (client_secret === undefined) return credential.flow === "jwt_bearer" ? () => {} : oauth.None();
  if (credential.client_auth === "body") return oauth.ClientSecretPost(client_secret);
  // RFC 6749, 2.3.1: both are URL-encoded before they are joined.
  const login = basicSecrets(encodeURIComponent(client_id), encodeURIComponent(client_secret));
  return (_provider, _client, _body, headers) => headers.set("authorization", login.headers.authorization ?? "");
}

/** One of the library's requests to a provider. */
type Ask = (
  provider: oauth.AuthorizationServer,
  client: oauth.Client,
  clientAuth: oauth.ClientAuth,
  options: oauth.TokenEndpointRequestOptions,
) => Promise<Response>;

/** Makes the request through Reach's own HTTP client, and gives the reply's fields. Rejects with a Refusal. */
export async function askProvider(client: OAuthClient, lead: string, ask: Ask): Promise<Record<string, unknown>> {
  let fields: Record<string, unknown> = {};
  const send = async (url: string, init: FetchInit): Promise<Response> => {
    const secrets = secretsIn(init, client.values);
    const received = await sendOver(client.http, url, init, { tls: client.http.loadTls(client.api), secrets });
    fields = "ok" in received ? {} : fieldsOf(received);
    const reason = typeof fields.error === "string" && fields.error !== "" ? fields.error : undefined;
    // GitHub and Slack refuse with a 200.
    if (!("ok" in received) && received.status < 300 && !received.flaw && !reason) return new Response();
    const { unauthenticated: _, details: __, ...failure } = "ok" in received ? received : failureOf(received, secrets);
    const message = `${lead} ${failure.message}`;
    if (failure.transient) throw new TokenUnavailable({ ...failure, message, applied: "no" });
    const { client_id_env, client_secret_env, private_key_env = client_secret_env } = client.credential;
    throw new TokenRefused(`${message} The operator must check ${client_id_env} and ${private_key_env}.`, reason);
  };
  await ask(...partiesOf(client), clientAuthOf(client.credential, client.values), {
    [oauth.customFetch]: send,
    [oauth.allowInsecureRequests]: true,
  });
  return fields;
}

function secretsIn({ headers, body }: FetchInit, { client_secret }: Values): Secrets {
  const form = new URLSearchParams(body);
  const login = new Headers(headers).get("authorization");
  const secrets = [login, login?.split(" ")[1], client_secret, ...SECRET_FIELDS.map((name) => form.get(name))];
  return { ...NO_SECRETS, values: secrets.flatMap((secret) => (secret ? formsOf(secret) : [])) };
}

function fieldsOf(received: Received): Record<string, unknown> {
  const { data } = decodeBody(received);
  return isRecord(data) ? data : {};
}

/**
 * Asks the token endpoint. The reply is read here, because the library refuses what real providers send: a
 * `token_type` of `bot` or none, `scope` as a list, `refresh_token: null`. Rejects with a Refusal.
 */
export async function requestToken(client: OAuthClient, ask: Ask): Promise<Token> {
  const lead = `The API "${client.api.name}" got no OAuth2 token from ${tokenUrlOf(client).origin}.`;
  const askedAt = Date.now();
  const { access_token, refresh_token, scope, expires_in } = await askProvider(client, lead, ask);
  if (typeof access_token !== "string" || access_token === "") {
    throw new Refusal("misconfigured", `${lead} The reply has no access_token.`);
  }
  const lifetime = Number(expires_in ?? Number.NaN) * 1000;
  const scopes = [scope].flat().flatMap((text) => (typeof text === "string" ? (text.match(/[^\s,]+/g) ?? []) : []));
  return {
    access: access_token,
    ...(typeof refresh_token === "string" && refresh_token !== "" && { refresh: refresh_token }),
    ...(scopes.length > 0 && { scopes }),
    ...(lifetime >= 0 && {
      renewAt: askedAt + lifetime - Math.min(MAX_RENEWAL_LEAD_MS, lifetime / 4),
      expiresAt: askedAt + lifetime,
    }),
  };
}

/** `audience` and `resource`, which say what a token is for. */
export function targetOf({ audience, resource }: OAuth2Credential): Record<string, string> {
  return { ...(audience && { audience }), ...(resource && { resource }) };
}

/** The token as it is sent. The secrets behind it are scrubbed too, since the API may be its own provider. */
export function bearerSecrets({ access, refresh }: Token, ...behind: (string | undefined)[]): Secrets {
  const bearer = tokenSecrets(access, BEARER, "The OAuth2 access token");
  return { ...bearer, values: [...bearer.values, ...[refresh, ...behind].flatMap((one) => (one ? formsOf(one) : []))] };
}
