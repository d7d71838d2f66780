import { hash } from "node:crypto";
import { genericTokenEndpointRequest } from "oauth4webapi";
import type { OAuth2Credential } from "../../contract/index.js";
import { NOT_BEGUN, Refusal, type Secrets } from "../../contract/transport.js";
import type { HttpClient } from "../../net/client.js";
import { unlessAborted } from "../../util/signals.js";
import { ConnectedTokens } from "../connections/tokens.js";
import { TokenUnavailable } from "../errors.js";
import { type AuthSettings, CALLER_TOKEN, type SecretsRequest } from "../request.js";
import { flowOf, isConnection } from "../schemes/oauth2.js";
import type { Authorizing } from "../schemes/scheme.js";
import { NO_SECRETS } from "../secrets.js";
import { createProviderClient } from "./fetch.js";
import { TokenCache } from "./token-cache.js";
import { bearerSecrets, type OAuthClient, requestToken, type Token, targetOf } from "./token-endpoint.js";

const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";

const gaveUp = () =>
  new TokenUnavailable({ ...NOT_BEGUN, message: "The call ended while it waited for an OAuth2 token." });

/** Gets the access token for a call, by the credential's flow. */
export class TokenSource {
  readonly #http: HttpClient;
  readonly #cache = new TokenCache();
  readonly #connected?: ConnectedTokens;

  constructor(settings: AuthSettings) {
    this.#http = createProviderClient(settings.env);
    this.#connected = settings.store && new ConnectedTokens(settings.store, settings);
  }

  async secretsFor(credential: OAuth2Credential, authorizing: Authorizing): Promise<Secrets> {
    const { request, values } = authorizing;
    const client = { http: this.#http, api: request.api, url: request.url, credential, values };
    const subjectToken = credential.flow === "token_exchange" ? subjectTokenOf(authorizing) : undefined;
    const coming = isConnection(credential)
      ? this.#usersToken(client, authorizing)
      : this.#cachedToken(client, request, subjectToken);
    // Other calls may be waiting for this token, so no one caller's signal ends the request.
    const token = await unlessAborted(coming, request.signal, gaveUp);
    return token ? bearerSecrets(token, values.client_secret, subjectToken) : NO_SECRETS;
  }

  #usersToken(client: OAuthClient, authorizing: Authorizing): Promise<Token | undefined> {
    if (this.#connected) return this.#connected.tokenFor(client, authorizing);
    throw new Refusal("misconfigured", `The API "${client.api.name}" takes only users' own accounts.`);
  }

  #cachedToken(client: OAuthClient, { tool, rejected }: SecretsRequest, subjectToken?: string): Token | Promise<Token> {
    const { api, url, credential, values } = client;
    // The reader makes a client credential for each set of scopes.
    const scopes = credential.scopes ?? (flowOf(credential) === "client_credentials" ? [] : tool.scopes?.[0]) ?? [];
    const key = hash("sha256", JSON.stringify([api.name, url, credential, scopes, values, subjectToken]));
    const refused = rejected?.failure.unauthenticated && rejected.secrets;
    return this.#cache.get(key, () => requestGrant(client, scopes.join(" "), subjectToken), refused);
  }

  async close(): Promise<void> {
    await this.#connected?.close();
    await this.#http.close();
  }
}

function subjectTokenOf({ user, request: { api, context } }: Authorizing): string {
  const token = user.subject_token ?? context[CALLER_TOKEN]?.();
  if (typeof token === "string" && token !== "") return token;
  throw new Refusal(
    "misconfigured",
    `The API "${api.name}" is called with a token that is exchanged for the caller's, and this caller has none. ` +
      "Call Reach's server with a JWT, or have the credentials hook give { subject_token }.",
  );
}

async function requestGrant(client: OAuthClient, scope: string, subjectToken?: string): Promise<Token> {
  const { credential } = client;
  let type = "client_credentials";
  let fields = targetOf(credential);
  if (subjectToken !== undefined) {
    type = "urn:ietf:params:oauth:grant-type:token-exchange";
    fields = {
      subject_token: subjectToken,
      subject_token_type: ACCESS_TOKEN,
      requested_token_type: ACCESS_TOKEN,
      ...fields,
    };
  } else if (credential.flow === "jwt_bearer") {
    const { signAssertion } = await import("./assertion.js");
    type = "urn:ietf:params:oauth:grant-type:jwt-bearer";
    fields = { assertion: await signAssertion(client, scope), ...targetOf({ ...credential, audience: undefined }) };
  }
  const form = { grant_type: type, ...(scope && { scope }), ...fields };
  return requestToken(client, (provider, asker, clientAuth, options) =>
    genericTokenEndpointRequest(provider, asker, clientAuth, type, form, options),
  );
}
