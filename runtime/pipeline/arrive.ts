import { randomUUID } from "node:crypto";
import { takeArguments } from "../arguments/intake.js";
import type { CallOptions, InvokeRequest } from "../options.js";
import { Stop } from "../result.js";
import type { Services } from "../services.js";
import type { Arrival } from "./call.js";

/** Copies what the caller gave before anything is awaited, so that they may reuse their objects at once. */
export function arrive(services: Services, request: InvokeRequest, fromModel: boolean, options: CallOptions): Arrival {
  let taken: Arrival["taken"];
  try {
    taken = takeArguments(request.arguments);
  } catch (error) {
    taken = error instanceof Stop ? error : new Stop("invalid_arguments", "The arguments have no JSON form.");
  }
  return {
    id: randomUUID(),
    toolName: String(request.tool_name),
    toolCallId: request.tool_call_id,
    taken,
    context: { ...request.context },
    fromModel,
    services,
    signal: options.signal,
    confirm: options.confirm,
  };
}
