import type { Api } from "../runtime/contract/index.js";
import { bearerCredential, DEFAULT_CREDENTIAL } from "./credentials.js";

/** For a format that cannot say how to authenticate: a bearer token if one is set, and otherwise nothing. */
export function optionalBearer(envPrefix: string): Pick<Api, "credentials" | "auth"> {
  return { credentials: { [DEFAULT_CREDENTIAL]: bearerCredential(envPrefix) }, auth: [[DEFAULT_CREDENTIAL], []] };
}
