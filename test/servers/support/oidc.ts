import { generateKeyPairSync } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { pathToFileURL } from "node:url";
import { onTestFinished } from "vitest";
import { installNpm } from "./install.js";

/**
 * An OpenID provider on loopback that ends with the test. Anybody can register a client, and sign in under any name.
 * Access tokens are JWTs for the resource that was asked for. `eve@other` is of the tenant `other`, the rest of `acme`.
 */
export async function startOidc({ clients = [], scopes = [] } = {}) {
  const { default: Provider } = await import(
    pathToFileURL(join(await installNpm("oidc"), "oidc-provider/lib/index.js")).href
  );
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const url = `http://127.0.0.1:${server.address().port}`;
  const tenantOf = (name) => name.split("@")[1] ?? "acme";
  const provider = new Provider(url, {
    clients,
    scopes: ["openid", "offline_access", ...scopes],
    claims: { openid: ["sub", "tid"] },
    conformIdTokenClaims: false,
    cookies: { keys: ["test-only-cookie-key"] },
    jwks: { keys: [generateKeyPairSync("rsa", { modulusLength: 2048 }).privateKey.export({ format: "jwk" })] },
    ttl: { AccessToken: 600, IdToken: 600, Interaction: 600, Session: 600, Grant: 600, RefreshToken: 600 },
    findAccount: (_, accountId) => ({ accountId, claims: () => ({ sub: accountId, tid: tenantOf(accountId) }) }),
    extraTokenClaims: (_, { accountId }) => ({ tid: tenantOf(accountId) }),
    features: {
      devInteractions: { enabled: false },
      registration: { enabled: true },
      resourceIndicators: {
        enabled: true,
        getResourceServerInfo: (_, audience) => ({ audience, scope: scopes.join(" "), accessTokenFormat: "jwt" }),
      },
    },
  });

  /** One page asks for a name, and consents to all that the client wants. */
  async function interact(request, response) {
    if (request.method === "GET") {
      return response
        .setHeader("content-type", "text/html")
        .end('<form method="post"><input name="login"><button>Sign in</button></form>');
    }
    const { params } = await provider.interactionDetails(request, response);
    const accountId = new URLSearchParams(await text(request)).get("login");
    const grant = new provider.Grant({ accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope ?? "");
    if (params.resource) grant.addResourceScope(params.resource, params.scope ?? "");
    await provider.interactionFinished(request, response, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  }

  const answer = provider.callback();
  server.on("request", (request, response) =>
    (request.url.startsWith("/interaction/") ? interact : answer)(request, response),
  );
  return { url };
}

/** Signs in on the provider's page, which the browser shows. */
export async function signInAs(page, name) {
  await page.fill("input[name=login]", name);
  await page.click("button");
}
