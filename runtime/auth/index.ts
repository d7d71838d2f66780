import type { Api, Tool } from "../contract/index.js";
import { Refusal, type Secrets, type Variables } from "../contract/transport.js";
import { BEARER, basicSecrets, mergeSecrets, NO_SECRETS, tokenSecrets } from "./secrets.js";
import { createTokenCache } from "./token-cache.js";
import { chooseWay, type UserCredentials } from "./ways.js";

export { scrub, scrubError } from "../util/scrub.js";
export { TokenUnavailable } from "./oauth2.js";
export { NO_SECRETS } from "./secrets.js";
export type { UserCredentials };

type HookResult = UserCredentials | string | null | undefined;

/** Asked on each call that can carry a credential. `api` and `tool` are names. */
export type CredentialsHook<Context = Readonly<Record<string, unknown>>> = (call: {
  api: string;
  tool: string;
  context: Context;
  signal: AbortSignal;
}) => HookResult | Promise<HookResult>;

export interface SecretsRequest<Context> {
  api: Api;
  tool: Tool;
  context: Context;
  /** As in a transport's `Request`; a relative `token_url` starts from it. */
  url?: string;
  signal: AbortSignal;
}

export interface Authenticator<Context = Readonly<Record<string, unknown>>> {
  /** Rejects with a Refusal, which is a `TokenUnavailable` where waiting may help. */
  secretsFor(request: SecretsRequest<Context>): Promise<Secrets>;
  /** Drops a cached OAuth2 token that the upstream refused. True if a fresh one is worth one more attempt. */
  forget(secrets: Secrets): boolean;
  close(): Promise<void>;
}

export function createAuthenticator<Context = Readonly<Record<string, unknown>>>(options: {
  env: Variables;
  credentials?: CredentialsHook<Context>;
}): Authenticator<Context> {
  const tokens = createTokenCache();
  const dropsOf = new WeakMap<Secrets, (() => void)[]>();

  async function askHook({ api, tool, context, signal }: SecretsRequest<Context>): Promise<UserCredentials> {
    try {
      const given = await options.credentials?.({ api: api.name, tool: tool.name, context, signal });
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
      const ways = tool.auth ?? api.auth ?? [];
      if (ways.every((way) => way.length === 0)) return NO_SECRETS;
      const user = options.credentials ? await askHook(request) : { shared: true };

      let secrets = NO_SECRETS;
      const drops: (() => void)[] = [];
      for (const { credential, values, personal } of chooseWay(api, ways, user, options.env)) {
        const { token, username = "", password = "", client_id = "", client_secret = "" } = values;
        let part: Secrets;
        if (credential.type === "basic") part = basicSecrets(username, password);
        else if (credential.type === "token") {
          part = tokenSecrets(token ?? "", credential, personal ? "The user's token" : credential.token_env);
        } else if (token !== undefined) part = tokenSecrets(token, BEARER, "The user's token");
        else {
          const lease = await tokens.get({ ...request, credential, id: client_id, secret: client_secret });
          part = lease.secrets;
          drops.push(lease.drop);
        }
        secrets = mergeSecrets(secrets, part);
      }
      if (drops.length > 0) dropsOf.set(secrets, drops);
      return secrets;
    },

    forget(secrets) {
      const drops = dropsOf.get(secrets) ?? [];
      for (const drop of drops) drop();
      return drops.length > 0;
    },

    close: tokens.close,
  };
}
