import type { Api, Tool } from "../../runtime/contract/index.js";
import { mapValues } from "../../runtime/util/json.js";
import { Scope } from "../config/scope.js";
import { bearerCredential, DEFAULT_CREDENTIAL } from "../model/credentials.js";
import { Auth } from "../overrides/auth.js";
import { checkOrigins } from "../readers/origins.js";
import type { ReadApi } from "../readers/reader.js";
import type { Problem } from "../support/problems.js";
import type { Target } from "./verify.js";

/** The API's credential, and the origins that the user has accepted for it. */
export function trustedApi({ name, envPrefix, overrides, read }: Target, locked: Api | undefined): Api {
  const named = [read?.baseUrl && !overrides.base_url ? read.baseUrl : [], read?.tokenUrls ?? []].flat();
  const unaccepted: Problem[] = [];
  const origins = checkOrigins({ name, named, overrides, locked }, unaccepted);
  // An earlier pull may have brought a spec that names a new server or token URL.
  const spec = unaccepted.length > 0 ? undefined : read;
  const credentials = { [DEFAULT_CREDENTIAL]: bearerCredential(envPrefix) };
  const usual: ReadApi = {
    api: { schemas: {}, credentials, auth: [[DEFAULT_CREDENTIAL]], ...(locked?.auth && locked) },
    operations: [],
    skipped: [],
  };
  const auth = spec?.api.auth ? spec : usual;
  return {
    name,
    env_prefix: envPrefix,
    base_url: overrides.base_url ?? spec?.api.base_url ?? locked?.base_url,
    origins: locked
      ? [...checkOrigins({ name, named: [], overrides, locked }, []), ...(locked.origins ?? [])]
      : origins,
    headers: overrides.headers && mapValues(overrides.headers, String),
    tls: overrides.tls,
    // As for a tool with no `auth` of its own.
    ...new Auth(auth, overrides, envPrefix, Scope.UNHEARD).forApi([{} as Tool]),
    schemas: {},
  };
}
