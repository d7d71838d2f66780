import type { Api, Credential, Tool } from "../../runtime/contract/index.js";
import { isRecord, own } from "../../runtime/json.js";
import { canonical, mapMembers } from "../../runtime/values.js";
import { unique } from "../util.js";
import { type Change, fromTo, type Unsited } from "./change.js";
import type { RuleId } from "./rules.js";

/** The keys whose lists are sets. In any other list, such as a command line or a pinned value, order counts. */
const SETS = /^(permissions|roles|keywords|twins|origins|accept|secret_env|ok_exit_codes|declared|one_of)$/;

function withSortedSets(value: unknown, key: string | number): unknown {
  const isSet = Array.isArray(value) && SETS.test(String(key));
  return isSet ? value.map(canonical).sort() : mapMembers(value, withSortedSets);
}

interface KeyRules {
  /** The rule for a key, or undefined for one that is compared elsewhere. */
  ruleFor(key: string): RuleId | undefined;
  name?(key: string): string;
}

/** A change for each key whose value differs, so that a key that is added later is never passed over. */
export function compareKeys(before: object, after: object, keys: KeyRules): Unsited[] {
  return unique([...Object.keys(before), ...Object.keys(after)]).flatMap((key) => {
    const rule = keys.ruleFor(key);
    const [old, now] = [before, after].map((side) => (isRecord(side) ? own(side, key) : undefined));
    const print = (value: unknown): string => canonical(withSortedSets(value, key));
    if (!rule || old === now || print(old) === print(now)) return [];
    const name = keys.name?.(key) ?? `"${key}"`;
    const text = `${name.charAt(0).toUpperCase()}${name.slice(1)} changed ${fromTo(old, now)}.`;
    return { rule, text, before: old, after: now };
  });
}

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
function waysOf(tool: Tool, api: Api): string[] {
  const ways = (tool.auth ?? api.auth ?? []).map((names) => {
    const parts = names.map((name) => describeCredential(own(api.credentials, name)));
    return parts.sort().join(" and ") || NONE;
  });
  return ways.length > 0 ? unique(ways).sort() : [NONE];
}

export function compareAuth([oldTool, oldApi]: [Tool, Api], [tool, api]: [Tool, Api]): Change[] {
  const [before, after] = [waysOf(oldTool, oldApi), waysOf(tool, api)];
  if (String(before) === String(after)) return [];
  const lost = before.filter((way) => !after.includes(way));
  const isLost = lost.length > 0 && !after.includes(NONE);
  const text =
    lost.length > 0
      ? `A call can no longer be made with ${lost.join(", or ")}. It takes ${after.join(", or ")}.`
      : `A call can now also be made with ${after.filter((way) => !before.includes(way)).join(", or ")}.`;
  return [{ rule: isLost ? "auth-changed" : "auth-added", text, before, after, sites: [{ tool }] }];
}
