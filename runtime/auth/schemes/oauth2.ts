import type { Credential, OAuth2Credential, OAuth2Flow } from "../../contract/index.js";
import type { Scheme, Variable } from "./scheme.js";

const COMMON_KEYS = "flow token_url client_id_env client_secret_env scopes client_auth audience resource".split(" ");

const FLOW_KEYS: Readonly<Record<OAuth2Flow, readonly string[]>> = {
  client_credentials: [],
  authorization_code: ["authorization_url", "authorization_params", "revocation_url"],
  token_exchange: [],
  jwt_bearer: ["private_key_env", "key_id", "subject"],
};

export const flowOf = ({ flow }: Pick<OAuth2Credential, "flow">): OAuth2Flow => flow ?? "client_credentials";

/** Each user connects an account of their own. */
export const isConnection = (credential?: Credential): credential is OAuth2Credential =>
  credential?.type === "oauth2" && credential.flow === "authorization_code";

export function clientCredential(envPrefix: string, tokenUrl: string): OAuth2Credential {
  return {
    type: "oauth2",
    token_url: tokenUrl,
    client_id_env: `${envPrefix}_CLIENT_ID`,
    client_secret_env: `${envPrefix}_CLIENT_SECRET`,
  };
}

function preset(
  envPrefix: string,
  fromSpec: readonly Credential[],
  given: Partial<OAuth2Credential>,
): OAuth2Credential {
  const offered = fromSpec.filter((one) => one.type === "oauth2");
  const offerOf = (flow: OAuth2Flow) => offered.find((one) => flowOf(one) === flow);
  const isForUsers =
    given.authorization_url ?? (!given.token_url && !offerOf("client_credentials") && offerOf("authorization_code"));
  const flow = given.flow ?? (isForUsers ? "authorization_code" : "client_credentials");
  const { token_url = "", authorization_url } = offerOf(flow) ?? offered[0] ?? {};
  return {
    ...clientCredential(envPrefix, token_url),
    ...(flow !== "client_credentials" && { flow }),
    ...(flow === "authorization_code" && authorization_url && { authorization_url }),
    ...(flow === "jwt_bearer" && { private_key_env: `${envPrefix}_PRIVATE_KEY` }),
  };
}

function variables(credential: OAuth2Credential): Variable[] {
  const { client_id_env, client_secret_env, private_key_env } = credential;
  // The other flows have a proof of their own, and some providers give their clients no secret.
  const mayBe = flowOf(credential) === "client_credentials" ? undefined : "unset";
  return [
    { field: "client_id", name: client_id_env },
    { field: "client_secret", name: client_secret_env, secret: true, mayBe },
    ...(private_key_env === undefined ? [] : [{ field: "private_key", name: private_key_env, secret: true } as const]),
  ];
}

function describe(credential: OAuth2Credential): string {
  const { flow, token_url, scopes = [], client_auth, authorization_url, audience, resource, subject } = credential;
  const names = variables(credential).map(({ name }) => name);
  return [
    `OAuth2${flowOf(credential) === "client_credentials" ? "" : ` ${flow}`} at ${token_url} with ${names.join(" and ")}`,
    scopes.length > 0 && `for ${scopes.toSorted().join(" ")}`,
    client_auth === "body" && "in the body",
    authorization_url && `after consent at ${authorization_url}`,
    audience && `for the audience ${audience}`,
    resource && `for the resource ${resource}`,
    subject && `as ${subject}`,
  ]
    .filter(Boolean)
    .join(" ");
}

export const oauth2: Scheme<OAuth2Credential> = {
  types: ["oauth2"],
  preset: (_, ...rest) => preset(...rest),
  keys: (credential) => [...COMMON_KEYS, ...FLOW_KEYS[flowOf(credential)]],
  lacks(credential) {
    const missing = [
      ...(credential.token_url === "" ? ['"token_url"'] : []),
      ...(credential.flow === "authorization_code" && !credential.authorization_url ? ['"authorization_url"'] : []),
    ];
    if (missing.length === 0) return undefined;
    return `The spec has no ${flowOf(credential).replace("_", " ")} flow. Give ${missing.join(" and ")}.`;
  },
  describe,

  variables,
  actsAsCaller: ({ flow }) => flow === "authorization_code" || flow === "token_exchange",
  takesUsersToken: true,
  authorize: async (credential, authorizing) => (await authorizing.tokens()).secretsFor(credential, authorizing),
};
