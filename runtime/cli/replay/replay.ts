import type { Trace } from "../../contract/audit-record.js";
import type { Context } from "../../contract/context.js";
import type { ReachOptions } from "../../core/options.js";
import type { Mask, Verdict } from "./compare.js";
import { toolsByName } from "./sandbox.js";
import { replayStep } from "./step.js";
import { callersIn, callsWithin, stepsIn } from "./trace.js";

export type StepReport = { step: number; call_id: string; tool: string } & Verdict;

export interface ReplayReport {
  trace_id: string;
  steps: StepReport[];
  first_difference?: StepReport;
}

/** Runs a trace's calls under today's tools, against the recorded replies. `context` wins over the recorded caller. */
export async function replayTrace(
  options: ReachOptions,
  trace: Trace,
  { context, mask }: { context?: Context; mask?: Mask } = {},
): Promise<ReplayReport> {
  const tools = toolsByName(options);
  const callerOf = callersIn(trace, tools);
  const families = callsWithin(trace);
  const occasions = new Set<string>();
  const steps: StepReport[] = [];
  for (const record of stepsIn(trace)) {
    const caller = { ...callerOf(record), ...context };
    // A redirect answers only the first call for each thing that the user says.
    const occasion = JSON.stringify([record.tool, caller.user_message]);
    if (occasions.has(occasion) && record.outcome !== "redirected") caller.user_message = undefined;
    occasions.add(occasion);
    const within = families.get(record.call_id) ?? [];
    const tool = tools.get(record.tool);
    const verdict = await replayStep(options, { record, within, masked: trace.masked, context: caller, tool, mask });
    steps.push({ step: steps.length + 1, call_id: record.call_id, tool: record.tool, ...verdict });
  }
  return { trace_id: trace.trace_id, steps, first_difference: steps.find(({ status }) => status === "differs") };
}
