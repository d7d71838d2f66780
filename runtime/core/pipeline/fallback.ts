import { sourceArgument } from "../../contract/argument-rules.js";
import { type CallResult, type Output, Stop } from "../../contract/result.js";
import { shapeOf } from "../../contract/shape.js";
import { mapValues, own } from "../../util/json.js";
import { formatPath } from "../../util/path.js";
import { applyShape } from "../results/shape.js";
import { visibleReply } from "../secrets/reply.js";
import { arriveWithin } from "./arrive.js";
import type { Arrival, Call } from "./call.js";
import type { ReplyFilter } from "./ownership.js";

/** What stands in for a read whose upstream is down. Throws the read's own error where nothing can. */
export async function fallBack(
  call: Call,
  thrown: unknown,
  filter: ReplyFilter | undefined,
  run: (arrival: Arrival) => Promise<CallResult>,
): Promise<Output> {
  const { fallback } = call.tool;
  if (fallback === undefined || !(thrown instanceof Stop) || !isDown(thrown)) throw thrown;
  const reason = `The upstream is down (${thrown.error.code}), so this is a stand-in and may be out of date or incomplete.`;
  call.trail.enter("fallback");
  if ("value" in fallback) {
    call.trail.rules.push("fallback");
    return { data: structuredClone(fallback.value), fallback: { reason } };
  }

  const other = call.registry.get(fallback.tool);
  if (other?.tool.effect !== "read" || isRunning(call, fallback.tool)) throw thrown;
  // A reply that the other tool has shaped can no longer be filtered by this tool's paths.
  const isShaped = shapeOf(other.tool) !== undefined;
  if (filter && isShaped && other.tool.resource_policy?.result === undefined) throw thrown;
  const args = Object.keys(other.input.properties).flatMap((name) => {
    const value = own(call.given, sourceArgument(call.tool, other.tool, name) ?? "");
    return value === undefined ? [] : [[name, value]];
  });
  const result = await run(arriveWithin(call, fallback.tool, Object.fromEntries(args)));
  if (!result.ok) throw thrown;
  call.trail.rules.push("fallback");
  call.trail.metadataOnly ||= other.tool.audit === "metadata";
  const more = result.next_page ? [`There are more pages. Call ${fallback.tool} itself for them.`] : [];
  const errors = [...(result.errors ?? []), ...more];
  const shape = shapeOf(call.tool);
  const shaped = (data: unknown) =>
    shape ? applyShape(isShaped ? mapValues(shape, (_, key) => formatPath([key])) : shape, data) : data;
  const allowed = async (data: unknown) => (filter && !isShaped ? (await filter(data)).data : data);
  const whole = await allowed(result.data);
  // What either tool keeps from a model stays masked.
  const masked = result.masked_data === undefined ? whole : await allowed(result.masked_data);
  const visible = isShaped ? { data: masked, secrets: [] } : visibleReply(call, masked, shape);
  return {
    data: shaped(whole),
    ...((masked !== whole || visible.secrets.length > 0) && { masked_data: shaped(visible.data) }),
    ...(errors.length > 0 && { errors }),
    // Without these, the reply to a 404 or a 202 would read as the data.
    ...(result.status && { status: result.status }),
    ...(result.unfinished && { unfinished: result.unfinished }),
    fallback: { tool: fallback.tool, reason },
  };
}

const isDown = ({ error: { code, retryable } }: Stop): boolean =>
  retryable && (code === "upstream_error" || code === "timeout" || code === "circuit_open");

const isRunning = (call: Arrival | undefined, toolName: string): boolean =>
  call !== undefined && (call.toolName === toolName || isRunning(call.parent, toolName));
