// What stands between a model and a tool, in words.

import { eachRule, isPinned } from "../../../contract/argument-rules.js";
import type { Approval, Effect, ResourcePolicy } from "../../../contract/index.js";
import type { ListedTool } from "../../../core/listing.js";
import { timeoutOf } from "../../../core/pipeline/call.js";
import { BYTES_PER_TOKEN } from "../../../core/pipeline/record.js";
import type { Entry } from "../../../core/registry.js";
import { jsonBytes } from "../../../util/values.js";
import { badge, facts, type Html } from "../view/parts.js";
import { duration } from "../view/words.js";

export const EFFECTS: Readonly<Record<Effect, Html>> = {
  read: badge("Reads", "good"),
  write: badge("Writes", "warn"),
  destructive: badge("Destructive", "bad"),
};

export const APPROVALS: Readonly<Record<Approval, string>> = {
  none: "None",
  confirm: "The user's yes",
  dual: "Two other people",
  deny: "Always refused",
};

/** What its definition takes of a model's context, estimated as the audit does. */
export const tokensOf = ({ name, description, input }: ListedTool): number =>
  Math.ceil(jsonBytes({ name, description, input }) / BYTES_PER_TOKEN);

function ownershipOf({ rule = "self_only", roles = [] }: ResourcePolicy): string {
  return {
    self_only: "Only the caller's own",
    self_or_role: `The caller's own, or any with the role ${roles.join(" or ")}`,
    scoped: "As far as the caller's role reaches",
    any: "Anybody's",
  }[rule];
}

export function guardsOf({ tool }: Entry, { approval }: ListedTool): Html {
  const { permissions, resource_policy, rate_limit, secret_fields = [], effect } = tool;
  const rules = [...eachRule(tool.arguments)];
  const pinned = rules.filter(([, rule]) => isPinned(rule));
  const secrets = [...rules.filter(([, rule]) => rule.sensitive).map(([path]) => path.join(".")), ...secret_fields];
  return facts([
    ["Approval", APPROVALS[approval]],
    ["Permissions", permissions?.join(", ")],
    ["Whose data", resource_policy && ownershipOf(resource_policy)],
    [
      "Set for the model",
      pinned.map(([path, { from }]) => `${path.join(".")}${from ? ` (the caller's ${from})` : ""}`).join(", "),
    ],
    ["Masked", secrets.join(", ")],
    [
      "Rate limit",
      rate_limit && `${rate_limit.per_minute} a minute${rate_limit.key ? ` for each ${rate_limit.key}` : ""}`,
    ],
    [
      "After a lost reply",
      effect !== "read" && (tool.idempotency || tool.repeatable ? "Safe to send again" : "Never sent again unchecked"),
    ],
    ["Time limit", duration(timeoutOf(tool))],
    ["Audit", tool.audit === "metadata" && "Keeps no argument or reply"],
  ]);
}
