import { dump } from "js-yaml";
import type { AuditRecord, Trace } from "../../contract/audit-record.js";
import type { Tool } from "../../contract/index.js";
import { fitValue } from "../../core/results/fit.js";
import { isRecord } from "../../util/json.js";
import { cached, canonical } from "../../util/values.js";
import { holdsMask } from "../replay/difference.js";
import { callersIn, stepsIn } from "../replay/trace.js";
import type { EvalCase, ExpectedCall } from "./file.js";

const MAX_RETURNS_BYTES = 4000;

/** An eval file with a case for each thing that the user said, which expects the calls that the model got right. */
export function casesFromTrace(trace: Trace, tools: ReadonlyMap<string, Tool>): string {
  const byRequest = new Map<string, AuditRecord[]>();
  for (const record of stepsIn(trace)) {
    // The user's no says nothing about whether the model chose well.
    const wasAccepted =
      record.outcome === "ok" ||
      record.outcome === "approval_required" ||
      /^approval:(declined|rejected)$/.test(record.rule ?? "");
    // An agent that was handed a task chose these, and it does not run in an eval.
    const isDelegated = record.rules.some((rule) => rule.startsWith("agent:"));
    if (!record.from_model || isDelegated || !tools.has(record.tool) || !wasAccepted) continue;
    cached(byRequest, canonical([record.app_id, record.user_id, record.context.user_message]), () => []).push(record);
  }
  if (byRequest.size === 0) throw new Error("The trace has no call by a model that one of today's tools accepted.");

  const callerOf = callersIn(trace, tools);
  const cases = [...byRequest.values()].map((records, index): EvalCase => {
    const { user_message, session_id, trace_id, ...context } = callerOf(records[0] as AuditRecord);
    // A call that waited for approval, or was repeated, is recorded more than once.
    const calls = new Map<string, ExpectedCall>();
    for (const record of records) {
      const key = canonical([record.tool, record.arguments]);
      if (calls.get(key)?.returns === undefined) calls.set(key, expectedOf(record));
    }
    return { name: `${trace.trace_id} ${index + 1}`, request: user_message, context, expect: [...calls.values()] };
  });
  return dump({ cases }, { noRefs: true, skipInvalid: true, lineWidth: 120 }).trimEnd();
}

function expectedOf({ tool, arguments: args, result }: AuditRecord): ExpectedCall {
  const known = Object.entries(isRecord(args) ? args : {}).filter(([, value]) => !holdsMask(value));
  // A replayed result may be the id of a job, in place of its data.
  const returns = result?.ok && !result.replayed ? fitValue(result.data, MAX_RETURNS_BYTES).value : undefined;
  return { tool, arguments: Object.fromEntries(known), returns };
}
