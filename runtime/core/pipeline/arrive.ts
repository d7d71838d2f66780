import { randomUUID } from "node:crypto";
import { idOf } from "../../contract/context.js";
import { Stop } from "../../contract/result.js";
import { clip } from "../../util/text.js";
import { takeArguments } from "../arguments/intake.js";
import type { CallOptions, InvokeRequest } from "../options.js";
import type { Services } from "../services.js";
import type { Arrival } from "./call.js";
import { Trail } from "./trail.js";

/** A UUID of version 7. It begins with the time, so the store adds it at the end of its index and not at a random page. */
function callId(): string {
  const time = Date.now().toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${randomUUID().slice(15)}`;
}

/** Copies what the caller gave before anything is awaited, so that they may reuse their objects at once. */
export function arrive(services: Services, request: InvokeRequest, fromModel: boolean, options: CallOptions): Arrival {
  let taken: Arrival["taken"];
  try {
    taken = takeArguments(request.arguments);
  } catch (error) {
    taken = error instanceof Stop ? error : new Stop("invalid_arguments", "The arguments have no JSON form.");
  }
  const context = { ...request.context };
  const { app_id, user_id, session_id, idempotency_key } = context;
  return {
    id: callId(),
    caller: { app: idOf(app_id), user: idOf(user_id), session: idOf(session_id), key: idOf(idempotency_key) },
    trail: new Trail(),
    toolName: String(request.tool_name),
    toolCallId: request.tool_call_id,
    taken,
    unread: taken instanceof Stop && typeof request.arguments === "string" ? clip(request.arguments, 4000) : undefined,
    context,
    fromModel,
    services,
    signal: options.signal,
    confirm: options.confirm,
  };
}

/** A call that Reach makes for the same caller, in the same trace. */
export function arriveWithin(parent: Arrival, toolName: string, args: unknown): Arrival {
  const request = { tool_name: toolName, arguments: args, context: { ...parent.context, idempotency_key: undefined } };
  return { ...arrive(parent.services, request, false, parent), parent };
}
