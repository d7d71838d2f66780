import type { Api, Credential } from "../../contract/index.js";
import { Refusal, type Variables } from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { awsSigV4 } from "./aws-sigv4.js";
import { basic } from "./basic.js";
import { oauth2 } from "./oauth2.js";
import type { Scheme } from "./scheme.js";
import { token } from "./token.js";

/** A new scheme is a file here, its type in contract/credentials.ts, and its keys in generator/config/auth-schema.ts. */
export const SCHEMES: Readonly<Record<Credential["type"], Scheme>> = { token, basic, oauth2, aws_sigv4: awsSigV4 };

export function schemeOf({ type }: Credential): Scheme {
  const scheme = own(SCHEMES, type);
  if (scheme) return scheme;
  throw new Refusal("misconfigured", `This release has no credentials of the type ${type}. Upgrade reach-gen.`);
}

/** The values of every variable that holds one of the API's secrets. */
export function secretValues(api: Api, env: Variables): string[] {
  return Object.values(api.credentials ?? {})
    .flatMap((credential) => own(SCHEMES, credential.type)?.variables(credential) ?? [])
    .flatMap(({ name, secret }) => (secret && env[name]?.trim()) || []);
}
