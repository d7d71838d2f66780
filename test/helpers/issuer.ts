import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { serve } from "./upstream.js";

const { publicKey, privateKey } = await generateKeyPair("ES256");

/** An OpenID provider at which the browser is signed in as `person`. */
export async function startIssuer(audience) {
  const sign = (claims) =>
    new SignJWT({ iss: issuer.url, aud: audience, sub: "ann", ...claims })
      .setProtectedHeader({ alg: "ES256" })
      .setIssuedAt()
      .setExpirationTime("5m")
      .sign(privateKey);
  const issuer = await serve(async ({ url, body }) => {
    if (url === "/keys") return { keys: [await exportJWK(publicKey)] };
    if (url === "/token") {
      const claims = JSON.parse(new URLSearchParams(`${body}`).get("code"));
      return {
        access_token: "opaque",
        token_type: "Bearer",
        scope: claims.scope,
        id_token: await sign({ aud: "pages", ...claims }),
      };
    }
    const endpoints = { jwks_uri: "/keys", authorization_endpoint: "/authorize", token_endpoint: "/token" };
    const urls = Object.entries(endpoints).map(([name, path]) => [name, issuer.url + path]);
    return { issuer: issuer.url, id_token_signing_alg_values_supported: ["ES256"], ...Object.fromEntries(urls) };
  });
  function signIn(page, person) {
    const { redirect_uri, state, nonce } = Object.fromEntries(new URL(page).searchParams);
    return `${redirect_uri}?${new URLSearchParams({ state, code: JSON.stringify({ nonce, ...person }) })}`;
  }
  return { url: issuer.url, sign, signIn };
}
