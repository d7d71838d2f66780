import type { Api, AuthChoices, Credential } from "../contract/index.js";
import { Refusal, type Variables } from "../contract/transport.js";
import { own } from "../util/json.js";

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

type Field = "token" | "username" | "password" | "client_id" | "client_secret";

/** A credential's fields, each with the variable that holds it. */
function variablesOf(credential: Credential): [Field, string][] {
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

/** A credential with the values that were found for it, and the variables of those that were not. */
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
  for (const [field, variable] of variablesOf(credential)) {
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

/** The first way that can be filled; where the user has a credential of their own, the first that uses it. Throws a Refusal. */
export function chooseWay(api: Api, ways: AuthChoices, user: UserCredentials, env: Variables): Filled[] {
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
