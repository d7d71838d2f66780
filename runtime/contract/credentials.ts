/** A secret that is sent as it is: in one of `header`, `query`, `cookie` and `body`, after `prefix`. */
export interface TokenCredential {
  type: "token";
  token_env: string;
  /** Holds the token in place of the variable, and is read for each call. */
  token_file?: string;
  header?: string;
  query?: string;
  cookie?: string;
  /** A top-level field of an HTTP body. */
  body?: string;
  prefix?: string;
}

export interface BasicCredential {
  type: "basic";
  username_env: string;
  password_env: string;
}

export type OAuth2Flow = "client_credentials" | "authorization_code" | "token_exchange" | "jwt_bearer";

/** A bearer token that Reach gets from a token endpoint. Each URL is absolute, or relative to the API's base URL. */
export interface OAuth2Credential {
  type: "oauth2";
  /** Default `client_credentials`. */
  flow?: OAuth2Flow;
  token_url: string;
  client_id_env: string;
  client_secret_env: string;
  /** Asked for in place of the tool's own `scopes`. */
  scopes?: readonly string[];
  /** Where the client's id and secret go in the token request. Default `basic`. */
  client_auth?: "basic" | "body";
  /** Whom the token is for. Under `jwt_bearer`, whom the assertion is for: by default the token endpoint. */
  audience?: string;
  /** The API's URI, as in RFC 8707. */
  resource?: string;

  /** `authorization_code`: the page where a user consents, and what else that page is told. */
  authorization_url?: string;
  authorization_params?: Readonly<Record<string, string>>;
  /** `authorization_code`: told when a connection is removed. Default: the one in the provider's metadata. */
  revocation_url?: string;

  /** `jwt_bearer`: the PEM key that signs the assertion, its `kid`, and the `sub`, which by default is the client. */
  private_key_env?: string;
  key_id?: string;
  subject?: string;
}

/** Each request is signed with AWS Signature Version 4. */
export interface AwsSigV4Credential {
  type: "aws_sigv4";
  service: string;
  region: string;
  access_key_id_env: string;
  secret_access_key_env: string;
  session_token_env: string;
}

export type Credential = TokenCredential | BasicCredential | OAuth2Credential | AwsSigV4Credential;

/**
 * Alternatives, best first, each a list of credential names to send together.
 * The first one whose variables are all set is used. An empty one sends nothing.
 */
export type AuthChoices = readonly (readonly string[])[];
