import type { Api, Credential, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { unique } from "../support/util.js";
import type { Change } from "./change.js";
import type { Member } from "./pairing.js";

function describeCredential(credential: Credential | undefined): string {
  if (!credential) return "an unknown credential";
  if (credential.type === "basic") return `basic auth from ${credential.username_env} and ${credential.password_env}`;
  if (credential.type === "oauth2") {
    const { token_url, client_id_env, client_secret_env, scopes = [], client_auth } = credential;
    const more = `${scopes.length > 0 ? ` for ${scopes.toSorted().join(" ")}` : ""}${client_auth === "body" ? " in the body" : ""}`;
    return `OAuth2 at ${token_url} with ${client_id_env} and ${client_secret_env}${more}`;
  }
  const { token_env, header = "authorization", query, cookie, prefix } = credential;
  const place = query ? `query ${query}` : cookie ? `cookie ${cookie}` : `header ${header.toLowerCase()}`;
  return `${token_env} in the ${place}${prefix ? ` after "${prefix}"` : ""}`;
}

const NONE = "no credential";

/** Each way to authenticate, in words. The names of a spec's schemes play no part. */
function alternativesOf(tool: Tool, api: Api): string[] {
  const alternatives = (tool.auth ?? api.auth ?? []).map((names) => {
    const parts = names.map((name) => describeCredential(own(api.credentials, name)));
    return parts.sort().join(" and ") || NONE;
  });
  return alternatives.length > 0 ? unique(alternatives).sort() : [NONE];
}

export function compareAuth([oldTool, oldApi]: Member, [tool, api]: Member): Change[] {
  const [before, after] = [alternativesOf(oldTool, oldApi), alternativesOf(tool, api)];
  if (String(before) === String(after)) return [];
  const lost = before.filter((one) => !after.includes(one));
  const isLost = lost.length > 0 && !after.includes(NONE);
  const text =
    lost.length > 0
      ? `A call can no longer be made with ${lost.join(", or ")}. It takes ${after.join(", or ")}.`
      : `A call can now also be made with ${after.filter((one) => !before.includes(one)).join(", or ")}.`;
  return [{ rule: isLost ? "auth-changed" : "auth-added", text, before, after, sites: [{ tool }] }];
}
