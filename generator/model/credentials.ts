import type { Api, BasicCredential, OAuth2Credential, TokenCredential } from "../../runtime/contract/index.js";

/** The name of a credential that no spec named. */
export const DEFAULT_CREDENTIAL = "default";

export function bearerCredential(envPrefix: string): TokenCredential {
  return { type: "token", token_env: `${envPrefix}_TOKEN`, header: "Authorization", prefix: "Bearer " };
}

/** For a format that cannot say how to authenticate: a bearer token if one is set, and otherwise nothing. */
export function optionalBearer(envPrefix: string): Pick<Api, "credentials" | "auth"> {
  return { credentials: { [DEFAULT_CREDENTIAL]: bearerCredential(envPrefix) }, auth: [[DEFAULT_CREDENTIAL], []] };
}

export function basicCredential(envPrefix: string): BasicCredential {
  return { type: "basic", username_env: `${envPrefix}_USERNAME`, password_env: `${envPrefix}_PASSWORD` };
}

export function clientCredential(envPrefix: string, tokenUrl: string): OAuth2Credential {
  return {
    type: "oauth2",
    token_url: tokenUrl,
    client_id_env: `${envPrefix}_CLIENT_ID`,
    client_secret_env: `${envPrefix}_CLIENT_SECRET`,
  };
}
