import type { AuditRecord } from "../audit/record.js";
import type { Context } from "../context.js";
import type { Tool } from "../contract/index.js";
import type { ReachOptions } from "../options.js";
import { formatPath } from "../path.js";
import { approvalOf } from "../policy/access.js";
import type { Failure } from "../transport.js";
import { canonical, toJson } from "../values.js";
import { firstDifference, holdsMask } from "./difference.js";
import { openSandbox, type StandIn } from "./sandbox.js";
import { sentArguments } from "./trace.js";

export type Verdict =
  | { status: "same" }
  | { status: "skipped" | "masked"; message: string }
  | { status: "differs"; at: string; recorded?: unknown; today?: unknown; message?: string };

export interface Step {
  record: AuditRecord;
  /** The calls that Reach made for it. */
  within: readonly AuditRecord[];
  /** The records come from a masked export. */
  masked: boolean;
  context: Context;
  /** Today's, if there still is one. */
  tool?: Tool;
  /** Applied to whatever the verdict quotes. */
  mask?: <T>(value: T) => T;
}

const NOT_RECORDED: Failure = {
  ok: false,
  status: "NOT_RECORDED",
  message: "No reply.",
  applied: "no",
  transient: true,
};
const REFUSALS = ["unknown_tool", "invalid_arguments", "denied", "redirected"];
/** Rules that depend on what people answered, or on what else happened at the time. */
const OF_THE_MOMENT = /^(approval:(declined|rejected)|repeat:|cool_down|host:error)/;

/** Whether the tools and their rules turned the call away before it was sent. */
const isRefused = ({ outcome, reply, rule = "", result }: AuditRecord): boolean =>
  REFUSALS.includes(outcome) &&
  !reply &&
  !OF_THE_MOMENT.test(rule) &&
  !(result?.ok === false && result.error.retryable);

/** Runs one recorded call in a sandbox of its own, so that no step depends on the time between steps. */
export async function replayStep(options: ReachOptions, step: Step): Promise<Verdict> {
  const { record, context } = step;
  const unrecorded: string[] = [];
  const sandbox = openSandbox(options, standInFor(step, unrecorded));
  try {
    if (sandbox.list({}, { all: true, builtins: true }).some(({ name, builtin }) => builtin && name === record.tool)) {
      return { status: "skipped", message: "It is a built-in tool." };
    }
    const { call_id } = record.from_model
      ? await sandbox.invoke({ tool_name: record.tool, arguments: record.arguments, context })
      : await sandbox.call({ name: record.tool } as Tool, record.arguments, context);
    const today = (await sandbox.audit.record(call_id, { reveal: true })) as AuditRecord;
    const { mask } = step;
    const maskToday = await sandbox.audit.masker(today.trace_id);
    return compare({ ...step, mask: mask && ((value) => maskToday(mask(value))) }, today, unrecorded);
  } finally {
    await sandbox.close();
  }
}

function standInFor({ record, within: calls }: Step, unrecorded: string[]): StandIn {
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

function compare(
  { record, masked, tool, mask = (value) => value }: Step,
  today: AuditRecord,
  unrecorded: string[],
): Verdict {
  const at = (name: string, before: unknown, after: unknown, message?: string): Verdict | undefined => {
    const found = firstDifference(before, after, masked);
    if (found === undefined) return undefined;
    // Under its own key, a value that is secret by its name is masked too.
    const key = String(found.path.at(-1));
    const shown = (value: unknown) => Object.values(mask({ [key]: value }))[0];
    const where = formatPath([name, ...mask(found.path)]);
    return { status: "differs", at: where, recorded: shown(found.recorded), today: shown(found.today), message };
  };
  const why = mask(errorOf(today));

  const needed = unrecorded[0];
  // A call that was never sent has no reply to go by, and then neither has its fallback.
  if (needed !== undefined && (record.reply || isRefused(record) || ("prepare" in record.steps && !today.reply))) {
    return { status: "differs", at: "calls", message: `It now needs a reply from ${needed}, and none is recorded.` };
  }
  if (isRefused(record) || isRefused(today)) {
    if (record.outcome === today.outcome && isRefused(record) === isRefused(today)) return { status: "same" };
    const restsOnValues = [record, today].some(
      ({ outcome, rule }) =>
        outcome === "invalid_arguments" || (outcome === "denied" && rule?.startsWith("resource_policy")),
    );
    if (masked && restsOnValues && holdsMask([record.arguments, record.final_arguments])) {
      return {
        status: "masked",
        message: "Its arguments are masked. Replay it from the store, or export it with --reveal.",
      };
    }
    const outcome = isRefused(today) ? today.outcome : "not refused";
    return {
      status: "differs",
      at: "outcome",
      recorded: record.outcome,
      today: outcome,
      message: isRefused(today) ? why : undefined,
    };
  }

  const level = approvalIn(record);
  const isAnswered = record.reply?.ok || (record.reply && record.result?.ok);
  return (
    at("operation", record.operation, today.operation) ??
    at("effect", record.effect, today.effect) ??
    ("ownership" in record.steps ? at("arguments", sentArguments(record), sentArguments(today)) : undefined) ??
    (level && tool ? at("approval", level, approvalOf(tool)) : undefined) ??
    (isAnswered ? at("outcome", record.outcome, today.outcome, why) : undefined) ??
    (isAnswered ? at("result", outputIn(record), outputIn(today)) : undefined) ?? { status: "same" }
  );
}

const errorOf = ({ result }: AuditRecord): string | undefined =>
  result?.ok === false ? result.error.message : undefined;

function outputIn({ result }: AuditRecord): unknown {
  return result?.ok ? { data: result.data, errors: result.errors, next_page: result.next_page } : undefined;
}

/** What the tool needed at the time, where the record shows it. */
function approvalIn({ rules, steps }: AuditRecord): string | undefined {
  if (rules.includes("approval:dual")) return "dual";
  if (rules.includes("approval:confirm") || rules.includes("approval:declined")) return "confirm";
  return "limits" in steps && !rules.some((rule) => rule.startsWith("repeat:")) ? "none" : undefined;
}
