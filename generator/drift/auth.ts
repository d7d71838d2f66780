import { schemeOf } from "../../runtime/auth/schemes/index.js";
import type { Api, Credential, Tool } from "../../runtime/contract/index.js";
import { own } from "../../runtime/util/json.js";
import { unique } from "../support/util.js";
import type { Change } from "./change.js";
import type { Member } from "./pairing.js";

const describeCredential = (credential: Credential | undefined): string =>
  credential ? schemeOf(credential).describe(credential) : "an unknown credential";

const NONE = "no credential";

/** Each alternative, in words. The names of a spec's schemes play no part. */
function alternativesOf(tool: Tool, api: Api): string[] {
  const alternatives = (tool.auth ?? api.auth ?? []).map((names) => {
    const parts = names.map((name) => describeCredential(own(api.credentials, name)));
    return parts.sort().join(" and ") || NONE;
  });
  return alternatives.length > 0 ? unique(alternatives).sort() : [NONE];
}

export function compareAuth([oldTool, oldApi]: Member, [tool, api]: Member): Change[] {
  const [before, after] = [alternativesOf(oldTool, oldApi), alternativesOf(tool, api)];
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
