import type { AuditRecord } from "../../contract/audit-record.js";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import type { Failure } from "../../contract/transport.js";
import type { ReachOptions } from "../../core/options.js";
import { canonical, toJson } from "../../util/values.js";
import { compare, type Mask, type Verdict } from "./compare.js";
import { builtinNames, openSandbox, type StandIn } from "./sandbox.js";
import { sentArguments } from "./trace.js";

interface RecordedStep {
  record: AuditRecord;
  /** The calls that Reach made for it. */
  within: readonly AuditRecord[];
  /** The records come from a masked export. */
  masked: boolean;
  context: Context;
  /** Today's, if there still is one. */
  tool?: Tool;
  /** Applied to whatever the verdict quotes. */
  mask?: Mask;
}

const NOT_RECORDED: Failure = {
  ok: false,
  status: "NOT_RECORDED",
  message: "No reply.",
  applied: "no",
  transient: true,
};

/** Runs one recorded call in a sandbox of its own, so that no step depends on the time between steps. */
export async function replayStep(options: ReachOptions, step: RecordedStep): Promise<Verdict> {
  const { record, context } = step;
  const unrecorded: string[] = [];
  const sandbox = openSandbox(options, standInFor(step, unrecorded));
  try {
    if (builtinNames(sandbox).includes(record.tool)) {
      return { status: "skipped", message: "It is a built-in tool." };
    }
    const { call_id } = record.from_model
      ? await sandbox.invoke({ tool_name: record.tool, arguments: record.arguments, context })
      : await sandbox.call({ name: record.tool } as Tool, record.arguments, context);
    const today = (await sandbox.audit.record(call_id, { reveal: true })) as AuditRecord;
    const { mask } = step;
    const maskToday = await sandbox.audit.masker(today.trace_id);
    return compare({ ...step, today, unrecorded, mask: mask && ((value) => maskToday(mask(value))) });
  } finally {
    await sandbox.close();
  }
}

function standInFor({ record, within: calls }: RecordedStep, unrecorded: string[]): StandIn {
  const within = [...calls];
  return ({ name }, args) => {
    const sent = canonical(toJson(args));
    const others = within.filter(({ tool }) => tool === name);
    const same = others.find((call) => canonical(sentArguments(call)) === sent);
    // A look-up comes before the call itself, which may be the very same request.
    const chosen = same ?? (name === record.tool ? record : others.length === 1 ? others[0] : undefined);
    if (same && name === record.tool) within.splice(within.indexOf(same), 1);
    if (chosen === undefined) unrecorded.push(name);
    return structuredClone(chosen?.reply) ?? NOT_RECORDED;
  };
}
