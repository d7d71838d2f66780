import { Refusal, type Secrets, type Variables } from "../contract/transport.js";
import { chooseAlternative } from "./alternatives.js";
import type { TokenSource } from "./oauth2/token-source.js";
import type { CredentialsHook, SecretsRequest, UserCredentials } from "./request.js";
import { schemeOf } from "./schemes/index.js";
import { mergeSecrets, NO_SECRETS } from "./secrets.js";

export { scrub, scrubError } from "../util/scrub.js";
export { TokenUnavailable } from "./errors.js";
export { NO_SECRETS } from "./secrets.js";
export type { CredentialsHook, SecretsRequest, UserCredentials };

export interface Authenticator<_Context = unknown> {
  /** Rejects with a Refusal, which is a `TokenUnavailable` where waiting may help. */
  secretsFor(request: SecretsRequest): Promise<Secrets>;
  /** Drops a cached OAuth2 token that the upstream refused. True if a fresh one is worth one more attempt. */
  forget(secrets: Secrets): boolean;
  close(): Promise<void>;
}

export function createAuthenticator(options: { env: Variables; credentials?: CredentialsHook }): Authenticator {
  let source: Promise<TokenSource> | undefined;
  let loaded: TokenSource | undefined;
  const tokens = (): Promise<TokenSource> => {
    source ??= import("./oauth2/token-source.js").then(({ TokenSource }) => {
      loaded = new TokenSource();
      return loaded;
    });
    return source;
  };

  async function askHook({ api, tool, context, signal, rejected }: SecretsRequest): Promise<UserCredentials> {
    if (!options.credentials) return { shared: true };
    try {
      const call = { api: api.name, tool: tool.name, context, signal };
      const given = await options.credentials({ ...call, rejected: rejected?.failure.unauthenticated === true });
      return typeof given === "string" ? { token: given || undefined } : (given ?? {});
    } catch (cause) {
      // The host's error may quote the secret that it was handling.
      const refusal = new Refusal("misconfigured", `The credentials hook failed for the API "${api.name}".`);
      throw Object.assign(refusal, { cause });
    }
  }

  return {
    async secretsFor(request) {
      const { api, tool } = request;
      const alternatives = tool.auth ?? api.auth ?? [];
      if (alternatives.every((names) => names.length === 0)) return NO_SECRETS;
      const user = await askHook(request);
      let secrets = NO_SECRETS;
      for (const { credential, values, isUsersOwn } of chooseAlternative(api, alternatives, user, options.env)) {
        const part = await schemeOf(credential).authorize(credential, { request, values, isUsersOwn, user, tokens });
        secrets = mergeSecrets(secrets, part);
      }
      return secrets;
    },
    forget: (secrets) => loaded?.forget(secrets) ?? false,
    close: async () => (await source)?.close(),
  };
}
