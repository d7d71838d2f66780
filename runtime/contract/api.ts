import type { ProtocolData } from "./binding.js";
import type { SchemaTable } from "./schema/schema.js";

/** A secret that is sent as it is: in one of `header`, `query` and `cookie`, after `prefix`. */
export interface TokenCredential {
  type: "token";
  token_env: string;
  header?: string;
  query?: string;
  cookie?: string;
  prefix?: string;
}

export interface BasicCredential {
  type: "basic";
  username_env: string;
  password_env: string;
}

/** The OAuth2 client credentials flow. */
export interface OAuth2Credential {
  type: "oauth2";
  /** Absolute, or relative to the API's base URL. */
  token_url: string;
  client_id_env: string;
  client_secret_env: string;
  scopes?: readonly string[];
  /** Where the client's id and secret go in the token request. Default `basic`. */
  client_auth?: "basic" | "body";
}

export type Credential = TokenCredential | BasicCredential | OAuth2Credential;

/**
 * Ways to authenticate, best first, each a list of credential names to send together.
 * The first way whose variables are all set is used. An empty way sends nothing.
 */
export type AuthChoices = readonly (readonly string[])[];

export interface Api {
  name: string;
  /** The start of its environment variables: `REACH_SHOP`, as in `REACH_SHOP_URL`. */
  env_prefix: string;
  base_url?: string;
  /** The path of a spec's relative server. It follows a base URL that has no path of its own. */
  base_path?: string;
  /** Where its tools have several protocols: the only one whose address `REACH_NAME_URL` is. */
  url_for?: string;
  /** Every origin that a spec has named and the user has accepted, by generating or in the overrides. */
  origins?: readonly string[];
  headers?: Readonly<Record<string, string>>;
  /** PEM files, relative to the working directory. */
  tls?: { ca?: string; cert?: string; key?: string };
  credentials?: Readonly<Record<string, Credential>>;
  /** For tools without an `auth` of their own. Default: nothing is sent. */
  auth?: AuthChoices;
  protocols?: ProtocolData;
  schemas: SchemaTable;
}
