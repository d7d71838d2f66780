import type { BasicCredential } from "../../contract/index.js";
import { basicSecrets } from "../secrets.js";
import type { Scheme } from "./scheme.js";

export function basicCredential(envPrefix: string): BasicCredential {
  return { type: "basic", username_env: `${envPrefix}_USERNAME`, password_env: `${envPrefix}_PASSWORD` };
}

export const basic: Scheme<BasicCredential> = {
  types: ["basic"],
  preset: (_, envPrefix) => basicCredential(envPrefix),
  keys: () => ["username_env", "password_env"],
  describe: ({ username_env, password_env }) => `basic auth from ${username_env} and ${password_env}`,

  variables: ({ username_env, password_env }) => [
    { field: "username", name: username_env },
    { field: "password", name: password_env, secret: true, mayBe: "empty" },
  ],
  authorize: (_, { values: { username = "", password = "" } }) => basicSecrets(username, password),
};
