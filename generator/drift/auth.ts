import { schemeOf } from "../../runtime/auth/schemes/index.js";
import { isConnection } from "../../runtime/auth/schemes/oauth2.js";
import type { Api, Credential, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { unique } from "../support/util.js";
import type { Change } from "./change.js";
import type { Member } from "./pairing.js";

const describeCredential = (credential: Credential | undefined): string =>
  credential ? schemeOf(credential).describe(credential) : "an unknown credential";

const NONE = "no credential";

/** Each alternative, in words. The names of a spec's schemes play no part. */
function alternativesOf(tool: Tool, api: Api, withConnections = true): string[] {
  const counts = (names: readonly string[]) =>
    withConnections || !names.some((name) => isConnection(own(api.credentials, name)));
  const alternatives = (tool.auth ?? api.auth ?? []).filter(counts).map((names) => {
    const parts = names.map((name) => describeCredential(own(api.credentials, name)));
    return parts.sort().join(" and ") || NONE;
  });
  return alternatives.length > 0 ? unique(alternatives).sort() : [NONE];
}

export function compareAuth([oldTool, oldApi]: Member, [tool, api]: Member): Change[] {
  const [before, after] = [alternativesOf(oldTool, oldApi), alternativesOf(tool, api)];
  // Users' own accounts come last, and only once the operator has set a client for them, so no call changes.
  if (String(before) === String(alternativesOf(tool, api, false)) && before[0] !== NONE)
    return compareScopes(oldTool, tool);
  if (String(before) === String(after)) return compareScopes(oldTool, tool);
  const lost = before.filter((one) => !after.includes(one));
  const isLost = lost.length > 0 && !after.includes(NONE);
  const text =
    lost.length > 0
      ? `A call can no longer be made with ${lost.join(", or ")}. It takes ${after.join(", or ")}.`
      : `A call can now also be made with ${after.filter((one) => !before.includes(one)).join(", or ")}.`;
  return [{ rule: isLost ? "auth-changed" : "auth-added", text, before, after, sites: [{ tool }] }];
}

/** A token that was enough must still be. Needing less is no change for a caller. */
function compareScopes({ scopes: before }: Tool, tool: Tool): Change[] {
  const { scopes: after } = tool;
  if (!before || !after) return [];
  const isEnough = (held: readonly string[]) => after.some((needed) => needed.every((scope) => held.includes(scope)));
  if (before.every(isEnough)) return [];
  const inWords = (sets: typeof after) => sets.map((set) => set.join(" and ") || "no scope").join(", or ");
  const text = `A token now needs ${inWords(after)}. It needed ${inWords(before)}.`;
  return [{ rule: "auth-changed", text, before, after, sites: [{ tool }] }];
}
