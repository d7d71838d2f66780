import { approvalOf } from "../policy.js";
import { Stop } from "../result.js";
import { toJson } from "../values.js";
import { type Call, cancelled } from "./call.js";
import { unlessAborted } from "./signals.js";

export async function requireApproval(call: Call): Promise<void> {
  const { tool, context, signal } = call;
  const approval = approvalOf(tool);
  if (approval === "none") return;
  const confirm = approval === "confirm" ? (call.confirm ?? call.services.options.confirm) : undefined;
  const shown = structuredClone(toJson(call.args));
  const request = { tool, arguments: shown, context, call_id: call.id, tool_call_id: call.toolCallId, signal };
  const answer = await unlessAborted(confirm?.(request), signal, cancelled);
  if (answer === true) return;
  if (answer === false) throw new Stop("denied", "The user declined this call. Do not make it again.");
  throw new Stop(
    "approval_required",
    `${tool.name} needs the user's confirmation, and nothing was sent. Ask the user.`,
  );
}
