import { createHash, randomUUID } from "node:crypto";
import { status } from "../runtime/support.js";
import { serve } from "./upstream.js";

export const CLIENT = { REACH_SHOP_CLIENT_ID: "reach-app", REACH_SHOP_CLIENT_SECRET: "test-only_client-secret" };

/**
 * An API that is its own OAuth provider, and as strict as real ones get: it checks PKCE, rotates refresh tokens, and
 * ends a grant whose code or refresh token is used twice. Its API answers with the token's user.
 * `settings` can be changed during a test: `expires_in`, `grants(asked)`, `reply(tokens)`, and `before(request, response)`.
 */
export async function startProvider(settings = {}) {
  const [codes, accessTokens, refreshTokens, grants] = [new Map(), new Map(), new Map(), []];

  function issue(grant) {
    const [access_token, refresh_token] = [`access-${randomUUID()}`, `refresh-${randomUUID()}`];
    accessTokens.set(access_token, grant);
    refreshTokens.set(refresh_token, grant);
    grant.refresh_token = refresh_token;
    const { expires_in = 3600, reply = (tokens) => tokens } = settings;
    return reply({ access_token, refresh_token, token_type: "Bearer", expires_in, scope: grant.scopes.join(" ") });
  }

  function token(form, response) {
    const isCode = form.grant_type === "authorization_code";
    const grant = isCode ? codes.get(form.code) : refreshTokens.get(form.refresh_token);
    const challenge = createHash("sha256")
      .update(form.code_verifier ?? "")
      .digest("base64url");
    const isGood = isCode
      ? grant && !grant.refresh_token && grant.challenge === challenge && grant.redirect_uri === form.redirect_uri
      : grant?.refresh_token === form.refresh_token;
    if (grant && !isGood) grant.ended = true;
    if (!isGood || grant.ended)
      return status(response, 400, { error: "invalid_grant", error_description: JSON.stringify(form) });
    if (!isCode) grant.refreshes++;
    return issue(grant);
  }

  /** The user says yes on the provider's page. Gives the URL that their browser is sent back to. */
  function consent(page, user) {
    const {
      redirect_uri,
      state,
      scope = "",
      code_challenge: challenge,
    } = Object.fromEntries(new URL(page, server.url).searchParams);
    const { grants: granted = (asked) => asked } = settings;
    const code = `code-${randomUUID()}`;
    grants.push({ user, scopes: granted(scope.split(" ")), challenge, redirect_uri, refreshes: 0 });
    codes.set(code, grants.at(-1));
    return `${redirect_uri}?${new URLSearchParams({ code, state, iss: "https://issuer.example" })}`;
  }

  const server = await serve(async (request, response) => {
    await settings.before?.(request, response);
    if (response.headersSent) return undefined;
    const { url, headers, body } = request;
    const form = Object.fromEntries(new URLSearchParams(`${body}`));
    if (url.startsWith("/authorize")) return response.writeHead(302, { location: consent(url, settings.user) }).end();
    if (url === "/.well-known/oauth-authorization-server")
      return { issuer: server.url, revocation_endpoint: `${server.url}/revoke` };
    if (url === "/token" || url === "/revoke") {
      if (headers.authorization !== `Basic ${btoa(Object.values(CLIENT).join(":"))}`)
        return status(response, 401, { error: "invalid_client" });
      if (url === "/token") return token(form, response);
      refreshTokens.get(form.token).ended = true;
      return response.end();
    }
    const grant = accessTokens.get(headers.authorization?.replace("Bearer ", ""));
    return grant && !grant.ended ? { user: grant.user, sent: headers.authorization } : status(response, 401);
  });

  const flows = {
    authorizationCode: { authorizationUrl: `${server.url}/authorize`, tokenUrl: `${server.url}/token`, scopes: {} },
  };
  return {
    ...server,
    settings,
    grants,
    consent,
    /** Every access token stops working, and the grants live on. */
    expire: () => accessTokens.clear(),
    /** For `shop()`: one read and one write, each with a scope of its own. */
    spec: [
      {
        "GET /orders": { operationId: "listOrders", security: [{ oauth: ["read"] }] },
        "POST /orders": { operationId: "createOrder", security: [{ oauth: ["write"] }] },
      },
      { servers: [{ url: server.url }], components: { securitySchemes: { oauth: { type: "oauth2", flows } } } },
    ],
  };
}
