import { approvalOf } from "../policy.js";
import { type CallResult, type Output, Stop } from "../result.js";
import { messageOf } from "../text.js";
import { requireApproval } from "./approval.js";
import { checkArguments } from "./arguments.js";
import type { Arrival, Call } from "./call.js";
import { capResult, maxReturnBytes } from "./cap.js";
import { findTool } from "./find.js";
import { outputOf } from "./output.js";
import { prepareRequest } from "./prepare.js";
import { sendRequest } from "./send.js";

export async function runCall(arrival: Arrival): Promise<CallResult> {
  let result: CallResult;
  try {
    result = { ok: true, ...(await runSteps(arrival)), call_id: arrival.id };
  } catch (error) {
    const stop = error instanceof Stop ? error : new Stop("misconfigured", messageOf(error));
    result = { ok: false, error: stop.error, call_id: arrival.id };
  }
  const tool = arrival.services.registry.get(arrival.toolName)?.tool;
  return arrival.fromModel ? capResult(result, maxReturnBytes(tool)) : result;
}

async function runSteps(arrival: Arrival): Promise<Output> {
  const { services, context, taken } = arrival;
  const entry = findTool(services, arrival.toolName, context);
  if (approvalOf(entry.tool) === "deny") throw new Stop("denied", `${entry.tool.name} is not allowed. Tell the user.`);
  if (taken instanceof Stop) throw taken;
  const call: Call = { ...arrival, ...entry, ...checkArguments(entry, taken, context) };
  const send = await prepareRequest(call);
  await requireApproval(call);
  const answer = await sendRequest(call, send);
  return outputOf(call, answer, answer.data);
}
