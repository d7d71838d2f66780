import { type Output, Stop } from "../../contract/result.js";
import type { ScriptLimits } from "../../core/options.js";
import type { Execution } from "./execution.js";
import type { Limit, Thrown } from "./sandbox/messages.js";
import { lineIn } from "./types/compile.js";
import type { Compiled } from "./types/messages.js";

const MUTE = "The script returned nothing. Its code is already the body of a function: end it with return.";

const mebibytes = (bytes: number): string => `${Number((bytes / 2 ** 20).toPrecision(3))} MiB`;

const LIMIT_MESSAGES: Record<Limit, (limit: number) => string> = {
  computeMs: (ms) => `The script computed for more than ${ms / 1000} s. Look for a loop that does not end.`,
  memoryBytes: (bytes) =>
    `The script needed more than ${mebibytes(bytes)} of memory. Keep only the fields that you need.`,
  calls: (calls) => `The script made more than ${calls} calls. Ask for larger pages, or do the task in parts.`,
  dataBytes: (bytes) => `The script's calls carried more than ${mebibytes(bytes)}. Do the task in parts.`,
  outputBytes: (bytes) => `The script returned more than ${mebibytes(bytes)}. Return only what you need.`,
};

function stopFor({ message, stack, seq }: Thrown, { failures }: Execution, compiled: Compiled): Stop {
  const line = lineIn(stack, compiled);
  const failure = seq === undefined ? undefined : failures.get(seq);
  if (failure === undefined) return new Stop("invalid_arguments", line + message).by("script:threw");
  const { code, status, details, retryable, retry_after_ms } = failure.error;
  // The tool that was called is run_script, which exists.
  const outer = code === "unknown_tool" ? "invalid_arguments" : code;
  const more = { status, details, retryable, retry_after_ms };
  return new Stop(outer, `${line}${failure.tool} failed. ${failure.error.message}`, more).by("script:threw");
}

/** Why a script has failed for good, whatever its other calls wait for. */
export function faultOf(execution: Execution, compiled: Compiled, limits: ScriptLimits): Stop | undefined {
  const { exceeded, thrown } = execution.reached;
  if (exceeded === undefined) return thrown && stopFor(thrown, execution, compiled);
  const { limit, stack } = exceeded;
  const message = lineIn(stack, compiled) + LIMIT_MESSAGES[limit](limits[limit]);
  return new Stop(limit === "computeMs" ? "timeout" : "invalid_arguments", message).by(`script:${limit}`);
}

/** What a script has come to that has no call left to make. */
export function outputOf(execution: Execution, compiled: Compiled, hasWritten: boolean): Output | Stop {
  const { returned, unhandled } = execution.reached;
  if (unhandled) return stopFor(unhandled, execution, compiled);
  if (!returned) return new Stop("invalid_arguments", "The script awaits a promise that nothing will settle.");
  const isMute = returned.json === undefined && !hasWritten && execution.logs.length === 0;
  const errors = [...execution.notes.list(), ...(isMute ? [MUTE] : [])];
  return { data: JSON.parse(returned.json ?? "null"), ...(errors.length > 0 && { errors }) };
}
