import { bearerCredential } from "../../runtime/auth/schemes/token.js";
import type { Api } from "../../runtime/contract/index.js";

export { basicCredential } from "../../runtime/auth/schemes/basic.js";
export { clientCredential } from "../../runtime/auth/schemes/oauth2.js";
export { bearerCredential };

/** The name of a credential that no spec named. */
export const DEFAULT_CREDENTIAL = "default";

/** For a format that cannot say how to authenticate: a bearer token if one is set, and otherwise nothing. */
export function optionalBearer(envPrefix: string): Pick<Api, "credentials" | "auth"> {
  return { credentials: { [DEFAULT_CREDENTIAL]: bearerCredential(envPrefix) }, auth: [[DEFAULT_CREDENTIAL], []] };
}
