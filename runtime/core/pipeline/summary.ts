import type { Output } from "../../contract/result.js";
import { unlessAborted, withDeadline } from "../../util/signals.js";
import { messageOf } from "../../util/text.js";
import { jsonBytes } from "../../util/values.js";
import { Audit } from "../audit/audit.js";
import { inventedValue } from "../results/exact.js";
import type { Call } from "./call.js";
import { maxReturnBytes, summarized } from "./cap.js";

const TIMEOUT_MS = 30_000;
/** A model would refuse more, or read only a part. */
const MAX_DATA_BYTES = 512 * 1024;

/** Adds a summary to an output that is too large for a model. Where none can be trusted, the size cap cuts as usual. */
export async function withSummary(call: Call, output: Output): Promise<Output> {
  const { tool, services, trail } = call;
  const { summarize } = services.options;
  const { masked_data, ...whole } = output;
  const data = masked_data ?? output.data;
  const result = { ok: true, ...whole, data, call_id: call.id } as const;
  const [bytes, maxBytes] = [jsonBytes(result), maxReturnBytes(tool)];
  if (bytes <= maxBytes) return output;

  const without = (why: string): Output => {
    trail.rules.push(`summary:${why}`);
    return output;
  };
  const room = maxBytes - jsonBytes(summarized(result, ""));
  if (summarize === undefined) return without("no_model");
  if (bytes > MAX_DATA_BYTES || room <= 0) return without("too_large");
  trail.enter("summary");
  try {
    const answer = await withDeadline(TIMEOUT_MS, call.signal, (signal) => {
      const asked = summarize({ tool: tool.name, data: structuredClone(data), max_bytes: room, signal });
      return unlessAborted(asked, signal, () => new Error("It did not come in time."));
    });
    const { text, usage } = typeof answer === "string" ? { text: answer, usage: undefined } : answer;
    if (usage)
      await new Audit(services.store).addUsage({
        ...usage,
        tenant_id: call.caller.tenant,
        trace_id: String(call.context.trace_id),
      });
    const summary = text.trim();
    if (summary === "" || jsonBytes(summarized(result, summary)) > maxBytes) return without("wrong_size");
    if (inventedValue(summary, data) !== undefined) return without("inexact");
    trail.rules.push("summary");
    return { ...output, summary };
  } catch (error) {
    if (!call.signal?.aborted) services.report(new Error(`There is no summary for ${tool.name}. ${messageOf(error)}`));
    return without("failed");
  }
}
