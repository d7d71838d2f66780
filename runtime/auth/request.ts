import type { Context } from "../contract/context.js";
import type { Api, Tool } from "../contract/index.js";
import type { Failure, Secrets, Variables } from "../contract/transport.js";
import type { Store } from "../store/store.js";

/** One user's credential. A plain string is a `token`. */
export interface UserCredentials {
  /** A bearer token, an API key, or the user's own OAuth2 access token. */
  token?: string;
  username?: string;
  password?: string;
  client_id?: string;
  client_secret?: string;
  private_key?: string;
  access_key_id?: string;
  secret_access_key?: string;
  session_token?: string;
  /** The user's own token from your sign-in, which `token_exchange` trades for one that the API takes. */
  subject_token?: string;
  /** Values by the name of the variable that they stand in for, where an API takes several secrets at once. */
  env?: Variables;
  /** Take from the environment whatever is not given here. */
  shared?: boolean;
}

type HookResult = UserCredentials | string | null | undefined;

/** Asked on each call that can carry a credential. `api` and `tool` are names. */
export type CredentialsHook<HostContext = Context> = (call: {
  api: string;
  tool: string;
  context: HostContext;
  signal: AbortSignal;
  /** The API answered 401 to what the hook gave for this call. If it now gives something else, that is sent. */
  rejected: boolean;
}) => HookResult | Promise<HookResult>;

export interface SecretsRequest {
  api: Api;
  tool: Tool;
  context: Context & Served;
  /** As in a transport's `Request`; a relative `token_url` starts from it. */
  url?: string;
  signal: AbortSignal;
  rejected?: Rejection;
}

/** What a call has sent already, and how the upstream refused it. */
export interface Rejection {
  secrets: Secrets;
  failure: Failure;
}

export interface AuthSettings {
  env: Variables;
  credentials?: CredentialsHook;
  /** Where users' connections are kept. Without it there are none. */
  store?: Store;
  /** The host's own page for connecting an account. */
  connectUrl?: string;
}

export const CALLER_TOKEN = Symbol.for("reach.caller.token");
export const CONNECT_PAGE = Symbol.for("reach.connect.page");

/** What a server adds to a caller's context. No record holds a symbol, and no log shows what a function would give. */
export interface Served {
  /** The JWT that the caller came with. */
  [CALLER_TOKEN]?: () => string;
  /** The page on which this caller can connect an account. */
  [CONNECT_PAGE]?: () => Promise<string>;
}
