import type { Credential } from "../../contract/index.js";
import type { Secrets } from "../../contract/transport.js";
import type { TokenSource } from "../oauth2/token-source.js";
import type { SecretsRequest, UserCredentials } from "../request.js";

/** One value of a credential. */
export interface Variable {
  /** Its key in `Values`, and in what the `credentials` hook returns. */
  field: string;
  /** The environment variable that holds it. */
  name: string;
  secret?: true;
  /** It may be unset, or it must be set and may be empty. Default: it must hold something. */
  mayBe?: "unset" | "empty";
}

export type Values = Readonly<Record<string, string | undefined>>;

export interface Authorizing {
  request: SecretsRequest;
  values: Values;
  /** Some value came from the `credentials` hook. */
  isUsersOwn: boolean;
  /** The operation also takes anonymous calls. */
  isOptional: boolean;
  /** All that the hook gave. */
  user: UserCredentials;
  tokens(): Promise<TokenSource>;
}

/** A parameter that a credential fills, so that a model is never asked for it. */
export interface FilledParameter {
  place: "header" | "query" | "cookie" | "body";
  name: string;
}

/** All that the generator and the runtime know of one type of credential. It must be quick to load. */
export interface Scheme<C extends Credential = Credential> {
  /** The values of `auth: { type }` in the overrides that mean it. */
  types: readonly string[];
  /** The credential that such an override starts from. `given` holds the override's other keys. */
  preset(type: string, envPrefix: string, fromSpec: readonly Credential[], given: Partial<C>): C;
  /** The keys that the overrides may set. */
  keys(credential: C): readonly string[];
  /** What the overrides must still say, if anything. */
  lacks?(credential: C): string | undefined;
  parameters?(credential: C): readonly FilledParameter[];
  /** In words, for drift. Two credentials that are described alike count as the same. */
  describe(credential: C): string;

  variables(credential: C): readonly Variable[];
  /** Calls are made in the caller's own name, so its variables name only the application, and every user may use them. */
  actsAsCaller?(credential: C): boolean;
  /** A user's own bearer token can take its place. */
  takesUsersToken?: true;
  /** Rejects with a Refusal. */
  authorize(credential: C, authorizing: Authorizing): Secrets | Promise<Secrets>;
}
