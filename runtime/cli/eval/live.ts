import { randomUUID } from "node:crypto";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import type { ReachOptions } from "../../core/options.js";
import { timeoutOf } from "../../core/pipeline/call.js";
import type { Registry } from "../../core/registry.js";
import { createReach, type Reach } from "../../reach.js";
import type { EvalCase, ExpectedCall } from "./file.js";
import { shortfall } from "./score.js";

interface LiveCheck {
  name: string;
  tool: string;
  status: "passed" | "failed" | "skipped";
  message?: string;
}

/** A check needs the result, and not a job's id. With no job, nobody is called back and no abandoned job is taken up. */
const inForeground = (tool: Tool): Tool =>
  tool.background ? { ...tool, background: false, timeout_ms: timeoutOf(tool) } : tool;

/** Makes each expected read against the real upstream. No model is asked, and no write is ever made. */
export async function runLive(options: ReachOptions, registry: Registry, cases: readonly EvalCase[]) {
  const { catalog, tools, allowTool = () => true } = options;
  const reach = createReach({
    ...options,
    catalog: catalog && { ...catalog, tools: catalog.tools.map(inForeground) },
    tools: tools?.map(inForeground),
    allowTool: (tool, context) => tool.effect === "read" && allowTool(tool, context),
  });
  const trace_id = randomUUID();
  const checks: LiveCheck[] = [];
  try {
    for (const { name, context, expect } of cases) {
      for (const call of expect) {
        const tool = registry.get(call.tool)?.tool;
        if (tool?.effect === "read") {
          const message = await faultOf(reach, tool, call, { ...context, trace_id });
          checks.push({ name, tool: call.tool, status: message ? "failed" : "passed", message });
        } else checks.push({ name, tool: call.tool, status: "skipped", message: "It is no read." });
      }
    }
  } finally {
    await reach.close();
  }
  return { passed: !checks.some(({ status }) => status === "failed"), trace_id, checks };
}

async function faultOf(reach: Reach, tool: Tool, call: ExpectedCall, context: Context): Promise<string | undefined> {
  const result = await reach.call(tool, call.arguments, context);
  if (!result.ok) return `${result.error.code}: ${result.error.message}`;
  const partial = result.fallback?.reason ?? result.errors?.[0];
  if (partial !== undefined) return partial;
  const record = await reach.audit.record(result.call_id);
  const strayed = record?.drift?.find(({ kind }) => kind === "missing_field" || kind === "wrong_type");
  if (strayed) return `${strayed.path || "The reply"}: ${strayed.message}`;
  if (call.check === undefined || shortfall(call.check, result.data, ["data"]) === undefined) return undefined;
  // The report goes to a log, so it quotes the masked record.
  const mask = await reach.audit.masker(String(context.trace_id));
  return shortfall(mask(call.check), mask(result.data), ["data"]) ?? "A sensitive value is not as expected.";
}
