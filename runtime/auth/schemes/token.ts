import { readFile } from "node:fs/promises";
import type { TokenCredential } from "../../contract/index.js";
import { Refusal } from "../../contract/transport.js";
import { tokenSecrets } from "../secrets.js";
import type { Scheme } from "./scheme.js";

const PLACES = ["header", "query", "cookie", "body"] as const;

export function bearerCredential(envPrefix: string): TokenCredential {
  return { type: "token", token_env: `${envPrefix}_TOKEN`, header: "Authorization", prefix: "Bearer " };
}

export const token: Scheme<TokenCredential> = {
  types: ["bearer", "api_key"],
  preset(type, envPrefix, fromSpec) {
    if (type === "bearer") return bearerCredential(envPrefix);
    const key = fromSpec.find((one) => one.type === "token" && one.prefix === undefined);
    return { ...key, type: "token", token_env: `${envPrefix}_TOKEN` };
  },
  keys: () => ["token_env", "token_file", ...PLACES, "prefix"],
  lacks: (credential) =>
    PLACES.some((place) => credential[place])
      ? undefined
      : 'Say where the key goes, with "header", "query", "cookie" or "body".',
  parameters: (credential) =>
    PLACES.flatMap((place) => (credential[place] === undefined ? [] : { place, name: credential[place] })),
  describe({ token_env, token_file, header = "authorization", query, cookie, body, prefix }) {
    const place = query
      ? `query ${query}`
      : cookie
        ? `cookie ${cookie}`
        : body
          ? `body field ${body}`
          : `header ${header.toLowerCase()}`;
    return `${token_file ?? token_env} in the ${place}${prefix ? ` after "${prefix}"` : ""}`;
  },

  variables: ({ token_env, token_file }) => [
    { field: "token", name: token_env, secret: true, mayBe: token_file === undefined ? undefined : "unset" },
  ],
  async authorize(credential, { values, isUsersOwn }) {
    const { token_env, token_file } = credential;
    if (isUsersOwn && values.token !== undefined) return tokenSecrets(values.token, credential, "The user's token");
    if (token_file === undefined) return tokenSecrets(values.token ?? "", credential, token_env);
    return tokenSecrets(await readToken(token_file), credential, `The file ${token_file}`);
  },
};

/** Read for each call: a time stamp can miss a change, and costs a system call too. */
async function readToken(file: string): Promise<string> {
  const refusal = (fault: string) => new Refusal("misconfigured", `The token file ${file} ${fault}.`);
  const text = await readFile(file, "utf8").catch(({ code }: NodeJS.ErrnoException) => {
    throw refusal(`cannot be read (${code})`);
  });
  if (text.trim() === "") throw refusal("is empty");
  return text;
}
