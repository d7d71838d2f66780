import type { Api, AuthChoices, Credential } from "../contract/index.js";
import { Refusal, type Variables } from "../contract/transport.js";
import { own } from "../util/json.js";
import type { AuthSettings, SecretsRequest, UserCredentials } from "./request.js";
import { schemeOf } from "./schemes/index.js";
import type { Values } from "./schemes/scheme.js";
import { bearerCredential } from "./schemes/token.js";

/** A credential with the values that were found for it, and the variables of those that were not. */
export interface Filled {
  credential: Credential;
  values: Values;
  missing: string[];
  /** Some value came from the `credentials` hook. */
  isUsersOwn: boolean;
}

/** `isAlone` says that no other credential of the alternative could claim the user's unnamed values. */
export function fill(credential: Credential, isAlone: boolean, user: UserCredentials, env: Variables): Filled {
  const scheme = schemeOf(credential);
  if (scheme.takesUsersToken && isAlone && user.token) {
    return { credential: bearerCredential(""), values: { token: user.token }, missing: [], isUsersOwn: true };
  }
  const variables = scheme.variables(credential);
  const given = variables.map(
    ({ field, name }) => own(user.env, name) ?? (isAlone ? Reflect.get(user, field) : undefined),
  );
  const isUsersOwn = given.some((value) => value !== undefined);
  const mayShare = user.shared === true || scheme.actsAsCaller?.(credential) === true;
  const values: Record<string, string> = {};
  const missing: string[] = [];
  for (const [index, { field, name, mayBe }] of variables.entries()) {
    const value: unknown = given[index] ?? (mayShare ? env[name] : undefined);
    if (typeof value === "string" && (value.trim() !== "" || mayBe === "empty"))
      values[field] = value.replace(/\r?\n$/, "");
    else if (mayBe !== "unset") missing.push(name);
  }
  // A credential that needs no variable, such as a token file, is the operator's all the same.
  const isWithheld = !mayShare && missing.length === 0 && Object.keys(values).length === 0;
  return { credential, values, missing: isWithheld ? variables.map(({ name }) => name) : missing, isUsersOwn };
}

function credentialOf(api: Api, name: string): Credential {
  const credential = own(api.credentials, name);
  if (credential) return credential;
  throw new Refusal("misconfigured", `The API "${api.name}" has no credential "${name}". Run reach-gen again.`);
}

/** An error names only this many, since the first is the one that the spec prefers. */
const MAX_NAMED = 3;

/** The first alternative that can be filled; where the user has a credential, the first that uses it. Throws a Refusal. */
export function chooseAlternative(
  api: Api,
  alternatives: AuthChoices,
  user: UserCredentials,
  env: Variables,
): Filled[] {
  const { shared, subject_token: _, ...usersOwn } = user;
  const hasOwn = Object.values(usersOwn).some((value) => value !== undefined && value !== null);
  const wanted = new Set<string>();
  for (const names of alternatives) {
    const credentials = names.map((name) => credentialOf(api, name));
    const filled = credentials.map((credential) =>
      fill(credential, credentials.filter(({ type }) => type === credential.type).length === 1, user, env),
    );
    const missing = filled.flatMap((one) => one.missing);
    if (missing.length > 0) wanted.add([...new Set(missing)].join(" and "));
    else if (!hasOwn || filled.some(({ isUsersOwn }) => isUsersOwn)) return filled;
  }
  const variables = [...wanted].slice(0, MAX_NAMED).join(", or ");
  const isAboutClient = alternatives.flat().every((name) => {
    const credential = credentialOf(api, name);
    return schemeOf(credential).actsAsCaller?.(credential);
  });
  let advice = `The credentials hook gave none for this user; { shared: true } would use ${variables}.`;
  if (hasOwn) advice = `What the credentials hook gave does not fit it${variables && `: it needs ${variables}`}.`;
  else if (shared || isAboutClient) advice = `The operator must set ${variables}.`;
  throw new Refusal("misconfigured", `The API "${api.name}" needs a credential. ${advice}`);
}

/** What to add to a refusal of a call that went without a credential. Undefined if the API takes none. */
export function adviceFor({ api, tool }: SecretsRequest, { env, credentials }: AuthSettings): string | undefined {
  const names = (tool.auth ?? api.auth ?? []).find(({ length }) => length > 0);
  if (!names) return undefined;
  if (credentials) return "No credential was sent, because the credentials hook gave none that fits.";
  const missing = names.flatMap((name) => fill(credentialOf(api, name), true, { shared: true }, env).missing);
  return `No credential was sent. The operator must set ${missing.join(" and ")}.`;
}
