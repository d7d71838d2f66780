import type { Context } from "../../contract/context.js";
import type { Reach } from "../../reach.js";
import { isRecord } from "../../util/json.js";
import type { Principal } from "../gateway/caller.js";
import { requireScopeFor, whyNoTools } from "../gateway/signin/scopes.js";

/** A client gets a better token only when HTTP itself refuses it, so this comes before the message is handled. */
export function checkScopes(reach: Reach, principal: Principal, context: Context, message: unknown): void {
  if (!isRecord(message)) return;
  const { method, params } = message;
  const refusal = method === "tools/list" && whyNoTools(reach, principal, context);
  if (refusal) throw refusal;
  if (method !== "tools/call" || !isRecord(params) || typeof params.name !== "string") return;
  const { tool_name } = reach.unwrap({ tool_name: params.name, arguments: params.arguments, context });
  requireScopeFor(reach, principal, context, tool_name);
}
