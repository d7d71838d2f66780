import { type CallResult, type Output, Stop } from "../result.js";
import { arriveWithin } from "./arrive.js";
import type { Arrival, Call } from "./call.js";

/** What stands in for a read whose upstream is down. Throws the read's own error where nothing can. */
export async function fallBack(
  call: Call,
  thrown: unknown,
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

  const other = call.services.registry.get(fallback.tool);
  if (other?.tool.effect !== "read" || isRunning(call, fallback.tool)) throw thrown;
  const args = Object.entries(call.given).filter(([name]) => Object.hasOwn(other.input.properties, name));
  const result = await run(arriveWithin(call, fallback.tool, Object.fromEntries(args)));
  if (!result.ok) throw thrown;
  call.trail.rules.push("fallback");
  const more = result.next_page ? [`There are more pages. Call ${fallback.tool} itself for them.`] : [];
  const errors = [...(result.errors ?? []), ...more];
  return { data: result.data, ...(errors.length > 0 && { errors }), fallback: { tool: fallback.tool, reason } };
}

const isDown = ({ error: { code, retryable } }: Stop): boolean =>
  retryable && (code === "upstream_error" || code === "timeout" || code === "circuit_open");

const isRunning = (call: Arrival | undefined, toolName: string): boolean =>
  call !== undefined && (call.toolName === toolName || isRunning(call.parent, toolName));
