import * as oauth from "oauth4webapi";
import type { fetchOver } from "./fetch.js";

/** A provider's metadata, as OpenID Connect or RFC 8414 publishes it. Undefined if neither can be had. */
export async function discover(
  issuer: URL,
  fetch: ReturnType<typeof fetchOver>,
): Promise<oauth.AuthorizationServer | undefined> {
  for (const algorithm of ["oidc", "oauth2"] as const) {
    const options = { algorithm, [oauth.customFetch]: fetch, [oauth.allowInsecureRequests]: true };
    const found = await oauth
      .discoveryRequest(issuer, options)
      .then((response) => oauth.processDiscoveryResponse(issuer, response))
      .catch(() => undefined);
    if (found) return found;
  }
  return undefined;
}
