import type { Api, Credential, Tool } from "../contract/index.js";
import { own } from "../json.js";
import { Refusal, type Secrets } from "../transport.js";
import { createTokenCache } from "./oauth2.js";
import { BEARER, basicSecrets, mergeSecrets, NO_SECRETS, tokenSecrets } from "./secrets.js";

export { TokenUnavailable } from "./oauth2.js";
export { scrub, scrubError } from "./scrub.js";
export { NO_SECRETS } from "./secrets.js";

type Variables = Readonly<Record<string, string | undefined>>;

/** One user's credential. A plain string is a `token`. */
export interface UserCredentials {
  /** A bearer token, an API key, or the user's own OAuth2 access token. */
  token?: string;
  username?: string;
  password?: string;
  client_id?: string;
  client_secret?: string;
  /** Values by the name of the variable that they stand in for, where an API takes several secrets at once. */
  env?: Variables;
  /** Take from the environment whatever is not given here. */
  shared?: boolean;
}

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

type Field = "token" | "username" | "password" | "client_id" | "client_secret";

/** A credential's fields, each with the variable that holds it. */
function fieldsOf(credential: Credential): [Field, string][] {
  if (credential.type === "token") return [["token", credential.token_env]];
  if (credential.type === "basic") {
    return [
      ["username", credential.username_env],
      ["password", credential.password_env],
    ];
  }
  return [
    ["client_id", credential.client_id_env],
    ["client_secret", credential.client_secret_env],
  ];
}

interface Filled {
  credential: Credential;
  values: Partial<Record<Field, string>>;
  missing: string[];
  /** Some value is the user's own. */
  personal: boolean;
}

/** `alone` says that no other credential of the way could claim the user's unnamed values. */
function fill(credential: Credential, alone: boolean, user: UserCredentials, env: Variables): Filled {
  if (credential.type === "oauth2" && alone && user.token) {
    return { credential, values: { token: user.token }, missing: [], personal: true };
  }
  const filled: Filled = { credential, values: {}, missing: [], personal: false };
  for (const [field, variable] of fieldsOf(credential)) {
    const given = own(user.env, variable) ?? (alone ? user[field] : undefined);
    const value = given ?? (user.shared === true ? env[variable] : undefined);
    if (given !== undefined) filled.personal = true;
    if (typeof value !== "string" || (value.trim() === "" && field !== "password")) filled.missing.push(variable);
    else filled.values[field] = value.replace(/\r?\n$/, "");
  }
  return filled;
}

function credentialOf(api: Api, name: string): Credential {
  const credential = own(api.credentials, name);
  if (credential) return credential;
  throw new Refusal("misconfigured", `The API "${api.name}" has no credential "${name}". Run reach-gen again.`);
}

/** The first way that can be filled. Where the user has a credential of their own, only a way that uses it. */
function chooseWay(api: Api, ways: NonNullable<Api["auth"]>, user: UserCredentials, env: Variables): Filled[] {
  const personal = Object.entries(user).some(
    ([key, value]) => key !== "shared" && value !== undefined && value !== null,
  );
  const wanted = new Set<string>();
  for (const names of ways) {
    const credentials = names.map((name) => credentialOf(api, name));
    const way = credentials.map((credential) =>
      fill(credential, credentials.filter(({ type }) => type === credential.type).length === 1, user, env),
    );
    const missing = way.flatMap((filled) => filled.missing);
    if (missing.length > 0) wanted.add(missing.join(" and "));
    else if (!personal || way.some((filled) => filled.personal)) return way;
  }
  const variables = [...wanted].join(", or ");
  let advice = `The credentials hook gave none for this user; { shared: true } would use ${variables}.`;
  if (personal) advice = `What the credentials hook gave does not fit it${variables && `: it needs ${variables}`}.`;
  else if (user.shared) advice = `The operator must set ${variables}.`;
  throw new Refusal("misconfigured", `The API "${api.name}" needs a credential. ${advice}`);
}

export function createAuthenticator<Context = Readonly<Record<string, unknown>>>(options: {
  env: Variables;
  credentials?: CredentialsHook<Context>;
}): Authenticator<Context> {
  const tokens = createTokenCache();
  const renewals = new WeakMap<Secrets, (() => void)[]>();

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
      if (drops.length > 0) renewals.set(secrets, drops);
      return secrets;
    },

    forget(secrets) {
      const drops = renewals.get(secrets) ?? [];
      for (const drop of drops) drop();
      return drops.length > 0;
    },

    close: tokens.close,
  };
}
