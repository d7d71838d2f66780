import type { AuditRecord } from "../../contract/audit-record.js";
import type { Tool } from "../../contract/index.js";
import { approvalOf } from "../../core/policy/access.js";
import { formatPath } from "../../util/path.js";
import { firstDifference, holdsMask } from "./difference.js";
import { sentArguments } from "./trace.js";

export type Verdict =
  | { status: "same" }
  | { status: "skipped" | "masked"; message: string }
  | { status: "differs"; at: string; recorded?: unknown; today?: unknown; message?: string };

export type Mask = <T>(value: T) => T;

/** One call as it was recorded, and as it went today. */
interface Comparison {
  record: AuditRecord;
  today: AuditRecord;
  /** Today's, if there still is one. */
  tool?: Tool;
  /** The tools that were called today, and for which the trace has no reply. */
  unrecorded: readonly string[];
  /** `record` comes from a masked export. */
  masked: boolean;
  /** Applied to whatever the verdict quotes. */
  mask?: Mask;
}

const REFUSALS = ["unknown_tool", "invalid_arguments", "denied", "redirected"];
/** Rules that depend on what people answered, or on what else happened at the time. */
const OF_THE_MOMENT = /^(approval:(declined|rejected)|repeat:|cool_down|host:error|job:changed)/;

/** Whether the tools and their rules turned the call away before it was sent. */
function isRefused({ outcome, reply, rule = "", result }: AuditRecord): boolean {
  // A step runs as its caller alone, without the agent that was held to fewer tools.
  if (OF_THE_MOMENT.test(rule) || (outcome === "denied" && rule.startsWith("agent:"))) return false;
  return REFUSALS.includes(outcome) && !reply && !(result?.ok === false && result.error.retryable);
}

export function compare({ record, today, tool, unrecorded, masked, mask = (value) => value }: Comparison): Verdict {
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
    (record.reply && tool ? at("background", wasJob(record), Boolean(tool.background)) : undefined) ??
    (isAnswered ? at("outcome", record.outcome, today.outcome, why) : undefined) ??
    (isAnswered ? at("result", outputIn(record), outputIn(today)) : undefined) ?? { status: "same" }
  );
}

const errorOf = ({ result }: AuditRecord): string | undefined =>
  result?.ok === false ? result.error.message : undefined;

const wasJob = ({ rules }: AuditRecord): boolean => rules.includes("job") || rules.includes("job:resumed");

function outputIn({ result }: AuditRecord): unknown {
  return result?.ok ? { data: result.data, errors: result.errors, next_page: result.next_page } : undefined;
}

/** What the tool needed at the time, where the record shows it. */
function approvalIn({ rules, steps }: AuditRecord): string | undefined {
  // Its approval was spent by the call that began it.
  if (rules.includes("job:resumed")) return undefined;
  if (rules.includes("approval:dual")) return "dual";
  if (rules.includes("approval:confirm") || rules.includes("approval:declined")) return "confirm";
  return "limits" in steps && !rules.some((rule) => rule.startsWith("repeat:")) ? "none" : undefined;
}
