import type { Context } from "../../contract/context.js";
import type { Api, OAuth2Credential, Tool } from "../../contract/index.js";
import { Refusal } from "../../contract/transport.js";
import { own } from "../../util/json.js";
import { fill } from "../alternatives.js";
import { askHook } from "../hook.js";
import { createProviderClient } from "../oauth2/fetch.js";
import type { OAuthClient } from "../oauth2/token-endpoint.js";
import { isConnection } from "../schemes/oauth2.js";
import { ConnectionError, type ConnectionHost } from "./index.js";

const HOOK_TIMEOUT_MS = 30_000;

/** A tool that a connected account can call. */
export interface Use {
  api: Api;
  tool: Tool;
  credential: OAuth2Credential;
}

export function usesIn(host: ConnectionHost): Use[] {
  return [...host.entries()].flatMap(({ api, tool }) => {
    const credentials = (tool.auth ?? api.auth ?? []).flat().flatMap((name) => own(api.credentials, name) ?? []);
    const credential = credentials.find(isConnection);
    return credential ? { api, tool, credential } : [];
  });
}

/** Lends the OAuth client that a call of this tool would use. A Refusal becomes a ConnectionError. */
export async function withClient<T>(
  host: ConnectionHost,
  { api, tool, credential }: Use,
  context: Context,
  work: (client: OAuthClient) => Promise<T>,
): Promise<T> {
  const http = createProviderClient(host.env);
  try {
    const user = await askHook(host.credentials, { api, tool, context, signal: AbortSignal.timeout(HOOK_TIMEOUT_MS) });
    const { values, missing } = fill(credential, true, { ...user, token: undefined }, host.env);
    if (missing.length > 0) {
      const advice = `The operator must register Reach as an OAuth app there, and set ${missing.join(" and ")}.`;
      throw new Refusal("misconfigured", `The API "${api.name}" has no OAuth client. ${advice}`);
    }
    return await work({ http, api, url: host.urlOf(api, context), credential, values });
  } catch (error) {
    throw error instanceof Refusal ? new ConnectionError("failed", error.message) : error;
  } finally {
    await http.close();
  }
}
