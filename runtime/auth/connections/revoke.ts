import { revocationRequest } from "oauth4webapi";
import { Refusal } from "../../contract/transport.js";
import { resolveAgainstApi } from "../../net/base-url.js";
import { discover } from "../oauth2/discovery.js";
import { fetchOver } from "../oauth2/fetch.js";
import { askProvider, type OAuthClient, type Token, tokenUrlOf } from "../oauth2/token-endpoint.js";

async function revocationUrlOf(client: OAuthClient): Promise<string | undefined> {
  const { credential, api, url, http } = client;
  if (credential.revocation_url) return resolveAgainstApi(credential.revocation_url, api, url).href;
  const { origin } = tokenUrlOf(client);
  const found = (await discover(new URL(origin), fetchOver(http, http.loadTls(api))))?.revocation_endpoint;
  // Only this origin was accepted for the client's secret.
  return found !== undefined && URL.parse(found)?.origin === origin ? found : undefined;
}

/** Tells the provider that the tokens are no longer wanted (RFC 7009). False if it has no such endpoint, or refused. */
export async function revoke(client: OAuthClient, { access, refresh }: Token): Promise<boolean> {
  try {
    const revocation_endpoint = await revocationUrlOf(client);
    if (revocation_endpoint === undefined) return false;
    // Revoking a refresh token ends the access tokens of its grant too.
    const additionalParameters = { token_type_hint: refresh ? "refresh_token" : "access_token" };
    await askProvider(client, "The token was not revoked.", (provider, asker, clientAuth, options) =>
      revocationRequest({ ...provider, revocation_endpoint }, asker, clientAuth, refresh ?? access, {
        ...options,
        additionalParameters,
      }),
    );
    return true;
  } catch (error) {
    if (error instanceof Refusal) return false;
    throw error;
  }
}
