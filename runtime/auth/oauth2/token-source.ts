import { hash } from "node:crypto";
import { genericTokenEndpointRequest } from "oauth4webapi";
import type { OAuth2Credential } from "../../contract/index.js";
import { NOT_BEGUN, Refusal, type Secrets } from "../../contract/transport.js";
import { unlessAborted } from "../../util/signals.js";
import { TokenUnavailable } from "../errors.js";
import { CALLER_TOKEN } from "../request.js";
import { flowOf } from "../schemes/oauth2.js";
import type { Authorizing } from "../schemes/scheme.js";
import { createProviderClient } from "./fetch.js";
import { TokenCache } from "./token-cache.js";
import { bearerSecrets, type OAuthClient, requestToken, type Token, targetOf } from "./token-endpoint.js";

const ACCESS_TOKEN = "urn:ietf:params:oauth:token-type:access_token";

const gaveUp = () =>
  new TokenUnavailable({ ...NOT_BEGUN, message: "The call ended while it waited for an OAuth2 token." });

/** Gets the access token for a call, by the credential's flow. */
export class TokenSource {
  readonly #http = createProviderClient();
  readonly #cache = new TokenCache();
  readonly #issued = new WeakSet<Secrets>();

  async secretsFor(credential: OAuth2Credential, authorizing: Authorizing): Promise<Secrets> {
    const { request, values } = authorizing;
    const { api, url, tool, rejected, signal } = request;
    const client = { http: this.#http, api, url, credential, values };
    const subjectToken = credential.flow === "token_exchange" ? subjectTokenOf(authorizing) : undefined;
    // The reader makes a client credential for each set of scopes.
    const scopes = credential.scopes ?? (flowOf(credential) === "client_credentials" ? [] : tool.scopes?.[0]) ?? [];
    const key = hash("sha256", JSON.stringify([api.name, url, credential, scopes, values, subjectToken]));
    // Other calls may be waiting for this token, so no one caller's signal ends the request.
    const token = this.#cache.get(key, () => requestGrant(client, scopes.join(" "), subjectToken), rejected?.secrets);
    const secrets = bearerSecrets(await unlessAborted(token, signal, gaveUp), values.client_secret, subjectToken);
    this.#issued.add(secrets);
    return secrets;
  }

  forget(secrets: Secrets): boolean {
    this.#cache.forget(secrets);
    return this.#issued.has(secrets);
  }

  close(): Promise<void> {
    return this.#http.close();
  }
}

function subjectTokenOf({ user, request: { api, context } }: Authorizing): string {
  const token: unknown = user.subject_token ?? Reflect.get(context, CALLER_TOKEN);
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
