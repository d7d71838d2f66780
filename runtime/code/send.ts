import type { Context } from "../context.js";
import { unlessAborted } from "../pipeline/signals.js";
import { Stop } from "../result.js";
import { messageOf } from "../text.js";
import type { Failure, Send } from "../transport.js";
import { type CodeTool, ToolError } from "./define.js";

/** What a transport's `prepare` is to other tools. */
export async function prepareCode(
  tool: CodeTool,
  args: Readonly<Record<string, unknown>>,
  context: Context,
  callId: string,
): Promise<Send> {
  // Each attempt gets a copy, so that what the function changes reaches neither a retry nor the audit.
  const unused = [await tool.bind(structuredClone(args))];
  return async ({ signal }) => {
    try {
      const run = unused.pop() ?? (await tool.bind(structuredClone(args)));
      const result = await unlessAborted(
        run({ context, call_id: callId, signal }),
        signal,
        () => new Error("The tool did not finish."),
      );
      const text = JSON.stringify(result, (_, value) => (typeof value === "bigint" ? String(value) : value));
      return { ok: true, status: "OK", data: JSON.parse(text ?? "null") };
    } catch (error) {
      // A built-in tool refuses a call as a step does.
      if (error instanceof Stop) throw error;
      return failureOf(error, signal);
    }
  };
}

function failureOf(error: unknown, signal: AbortSignal): Failure {
  const failure = { ok: false, status: signal.aborted ? "ABORTED" : "ERROR", message: messageOf(error) } as const;
  if (!(error instanceof ToolError)) return { ...failure, applied: "maybe", transient: false };
  return { ...failure, applied: "no", transient: error.options.retryable ?? false, details: error.options.details };
}
