import { idOf } from "../../contract/context.js";
import type { Cipher } from "../../store/cipher.js";
import { approvalOf } from "../policy/access.js";
import type { Call } from "./call.js";
import { definitionOf } from "./identity.js";

/**
 * What a grant of further calls is bound to, for this call's run and then for its session. As an approval's binding,
 * but for any arguments. There is none for a destructive tool, or for one that takes two people.
 */
export function grantBindingsOf(cipher: Cipher, call: Call): string[] {
  const { tool, caller, context, script, services } = call;
  if (tool.effect === "destructive" || approvalOf(tool) !== "confirm") return [];
  const session = idOf(context.session_id);
  const scopes = [...(script ? [{ run: script.runId }] : []), ...(session ? [{ session }] : [])];
  return scopes.map((scope) =>
    cipher.digest("grant", caller, definitionOf(cipher, call), services.urlOf(call.api, context), scope),
  );
}
