import type { Failure, Secrets } from "../contract/transport.js";
import { adviceFor, chooseAlternative } from "./alternatives.js";
import { askHook } from "./hook.js";
import type { TokenSource } from "./oauth2/token-source.js";
import type { AuthSettings, CredentialsHook, Rejection, SecretsRequest, UserCredentials } from "./request.js";
import { schemeOf } from "./schemes/index.js";
import { mergeSecrets, NO_SECRETS } from "./secrets.js";

export { TokenUnavailable } from "./errors.js";
export { NO_SECRETS } from "./secrets.js";
export type { CredentialsHook, Rejection, UserCredentials };

export interface Authenticator {
  /** Rejects with a Refusal, which is a `TokenUnavailable` where waiting may help, or with the Stop `auth_required`. */
  secretsFor(request: SecretsRequest): Promise<Secrets>;
  /** After a failed attempt: other secrets that are worth sending, or else the failure to report. Rejects as above. */
  renew(request: SecretsRequest, rejected: Rejection): Promise<Secrets | Failure>;
  close(): Promise<void>;
}

export function createAuthenticator(settings: AuthSettings): Authenticator {
  let source: Promise<TokenSource> | undefined;
  const tokens = (): Promise<TokenSource> => {
    source ??= import("./oauth2/token-source.js").then(({ TokenSource }) => new TokenSource(settings));
    return source;
  };

  async function secretsFor(request: SecretsRequest): Promise<Secrets> {
    const { api, tool } = request;
    const alternatives = tool.auth ?? api.auth ?? [];
    if (alternatives.every((names) => names.length === 0)) return NO_SECRETS;
    const user = await askHook(settings.credentials, request);
    const isOptional = alternatives.some((names) => names.length === 0);
    let secrets = NO_SECRETS;
    for (const { credential, values, isUsersOwn } of chooseAlternative(api, alternatives, user, settings.env)) {
      const authorizing = { request, values, isUsersOwn, isOptional, user, tokens };
      secrets = mergeSecrets(secrets, await schemeOf(credential).authorize(credential, authorizing));
    }
    return secrets;
  }

  return {
    secretsFor,
    async renew(request, rejected) {
      const { secrets, failure } = rejected;
      if (failure.unauthenticated || failure.missingScopes) {
        const fresh = await secretsFor({ ...request, rejected });
        if (fresh.values.some((value) => !secrets.values.includes(value))) return fresh;
      }
      // Kubernetes and others answer an anonymous caller with a 403.
      const wasRefused = failure.unauthenticated || (failure.status === "403" && !failure.transient);
      const advice = wasRefused && secrets === NO_SECRETS && adviceFor(request, settings);
      return advice ? { ...failure, message: `${failure.message} ${advice}` } : failure;
    },
    close: async () => (await source)?.close(),
  };
}
