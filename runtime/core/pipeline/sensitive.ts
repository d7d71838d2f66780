import { Stop } from "../../contract/result.js";
import { placeOf } from "../../contract/schema/place.js";
import { eachRule } from "../arguments/rules.js";
import { evidentSecrets, leavesOf, markedValues } from "../audit/mask.js";
import type { Arrival, Call } from "./call.js";

/** Notes the sensitive values of a valid call, both as the caller gave them and as they are sent. */
export function noteSensitive({ tool, api, input, given, args, trail }: Call): void {
  const evident = evidentSecrets(placeOf(input, api.schemas), given);
  trail.sensitive = [...evident, ...markedValues(tool.arguments, given, given), ...markedValues(tool.arguments, args)];
}

/**
 * The values to mask in a call's record. In arguments that were never found valid, a sensitive value
 * may stand anywhere, such as under a misspelt name.
 */
export function valuesToMask({ services, toolName, taken, unread, trail }: Arrival): readonly string[] {
  const entry = services.registry.get(toolName);
  if (trail.finalArguments !== undefined) return trail.sensitive;
  if (taken instanceof Stop) return leavesOf(unread);
  const isDelicate = !entry || [...eachRule(entry.tool.arguments)].some(([, rule]) => rule.sensitive);
  return isDelicate ? leavesOf(taken) : evidentSecrets(placeOf(entry.input, entry.api.schemas), taken);
}
