import { Stop } from "../../contract/result.js";
import type { Failure, Send } from "../../contract/transport.js";
import { unlessAborted } from "../../util/signals.js";
import { messageOf } from "../../util/text.js";
import type { Call } from "../pipeline/call.js";
import { type CodeTool, ToolError } from "./define.js";

/** What a transport's `prepare` is to other tools. */
export async function prepareCode(tool: CodeTool, args: Readonly<Record<string, unknown>>, call: Call): Promise<Send> {
  // Each attempt gets a copy, so that what the function changes reaches neither a retry nor the audit.
  const bind = () => tool.bind(structuredClone(args));
  // The first is bound now, so that bad arguments are refused before anyone is asked to approve.
  const unused = [await bind()];
  return async ({ signal }) => {
    try {
      const run = unused.pop() ?? (await bind());
      const result = await unlessAborted(
        run({ context: call.context, call_id: call.id, signal }, { ...call, signal }),
        signal,
        () => new Error("The tool did not finish."),
      );
      return { ok: true, status: "OK", data: asJson(result) ?? null };
    } catch (error) {
      // A built-in tool refuses a call as a step does.
      if (error instanceof Stop) throw error;
      return failureOf(error, signal);
    }
  };
}

function failureOf(error: unknown, signal: AbortSignal): Failure {
  const failure = {
    ok: false,
    status: signal.aborted ? "ABORTED" : "ERROR",
    message: messageOf(error),
    ...(signal.aborted && { kind: "timeout" as const }),
  } as const;
  if (!(error instanceof ToolError)) return { ...failure, applied: "maybe", transient: signal.aborted };
  return { ...failure, applied: "no", transient: error.options.retryable ?? false, details: detailsOf(error) };
}

function asJson(value: unknown): unknown {
  const text = JSON.stringify(value, (_, member) => (typeof member === "bigint" ? String(member) : member));
  return text && JSON.parse(text);
}

function detailsOf({ options }: ToolError): unknown {
  try {
    return asJson(options.details);
  } catch {
    // Details that hold a cycle are not worth the error itself.
    return undefined;
  }
}
