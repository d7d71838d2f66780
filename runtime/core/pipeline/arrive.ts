import { randomUUID } from "node:crypto";
import { callerOf } from "../../contract/caller.js";
import { Stop } from "../../contract/result.js";
import { takeArguments } from "../../contract/validation/intake.js";
import { clip } from "../../util/text.js";
import type { InvokeOptions, InvokeRequest } from "../options.js";
import type { Services } from "../services.js";
import { type Arrival, meantEntry, timeoutOf } from "./call.js";
import { StoreAccess } from "./store-access.js";
import { Trail } from "./trail.js";

/** A UUID of version 7. It begins with the time, so one process's calls sort in order, at the end of the store's index. */
function callId(at: number): string {
  const time = Math.floor(at).toString(16).padStart(12, "0");
  const fraction = Math.floor((at % 1) * 4096)
    .toString(16)
    .padStart(3, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${fraction}${randomUUID().slice(18)}`;
}

/** Copies what the caller gave before anything is awaited, so that they may reuse their objects at once. */
export function arrive(
  services: Services,
  request: InvokeRequest,
  fromModel: boolean,
  { signal, withdraw, confirm }: InvokeOptions,
  registry = services.registry,
): Arrival {
  let taken: Arrival["taken"];
  try {
    taken = takeArguments(request.arguments);
  } catch (error) {
    taken = error instanceof Stop ? error : new Stop("invalid_arguments", "The arguments have no JSON form.");
  }
  const context = { ...request.context };
  const toolName = String(request.tool_name);
  const trail = new Trail();
  trail.metadataOnly = meantEntry({ registry, toolName, taken })?.tool.audit === "metadata";
  return {
    id: callId(trail.startedAt),
    toolName,
    toolCallId: request.tool_call_id,
    taken,
    unread: taken instanceof Stop && typeof request.arguments === "string" ? clip(request.arguments, 4000) : undefined,
    select: request.select,
    mode: request.tools,
    context,
    caller: callerOf(context),
    fromModel,
    signal: signal && withdraw ? AbortSignal.any([signal, withdraw]) : (signal ?? withdraw),
    signalOnceClaimed: signal,
    confirm,
    services,
    registry,
    store: new StoreAccess(services.store, timeoutOf(registry.get(toolName)?.tool)),
    trail,
  };
}

/** A call that Reach makes for the same caller, in the same trace. It has the parent's arguments, and keeps them as private. */
export function arriveWithin(parent: Arrival, toolName: string, args: unknown): Arrival {
  const request = { tool_name: toolName, arguments: args, context: { ...parent.context, idempotency_key: undefined } };
  const arrival = arrive(parent.services, request, false, parent, parent.registry);
  arrival.trail.sensitive = parent.trail.sensitive;
  arrival.trail.metadataOnly ||= parent.trail.metadataOnly;
  return { ...arrival, store: parent.store, parent };
}
