import { existsSync } from "node:fs";
import { z } from "zod";
import { eachRule } from "../../contract/argument-rules.js";
import type { AuditRecord, Trace } from "../../contract/audit-record.js";
import { callerOf } from "../../contract/caller.js";
import type { Context } from "../../contract/context.js";
import type { Tool } from "../../contract/index.js";
import { ERROR_CODES } from "../../contract/result.js";
import type { Reach } from "../../reach.js";
import { readJson } from "../../util/files/read.js";
import { isRecord, own } from "../../util/json.js";
import { readPath } from "../../util/path.js";
import { fieldsOf, stepsOf } from "../../util/steps.js";
import { canonical, withField } from "../../util/values.js";

const okOrNot = z.looseObject({ ok: z.boolean() });

/** What replay relies on. */
const TRACE = z.looseObject({
  format_version: z.literal(1, "This release reads version 1."),
  trace_id: z.string(),
  masked: z.boolean(),
  calls: z.array(
    z.looseObject({
      call_id: z.string(),
      tool: z.string(),
      outcome: z.enum(["ok", "running", ...ERROR_CODES]),
      from_model: z.boolean(),
      context: z.record(z.string(), z.unknown()),
      rules: z.array(z.string()),
      steps: z.record(z.string(), z.number()),
      reply: okOrNot.optional(),
      result: okOrNot.optional(),
    }),
  ),
});

/** A trace from a file that `reach replay --export` wrote, or by its id from the store. */
export async function loadTrace(reach: Reach, source: string, reveal?: boolean): Promise<Trace> {
  const trace = isFile(source)
    ? (readJson(source, TRACE, "a trace from reach replay --export") as unknown as Trace)
    : await reach.audit.trace(source, { reveal });
  if (trace.calls.length === 0) throw new Error("No call is recorded for this trace.");
  return trace;
}

export const isFile = (source: string): boolean => /\.json$/i.test(source) || existsSync(source);

/** A model or the host made it, and not Reach on their behalf. */
const isStep = (call: AuditRecord): boolean => call.from_model || !call.parent_id;

export const stepsIn = ({ calls }: Trace): AuditRecord[] => calls.filter(isStep);

export const sentArguments = (record: AuditRecord): unknown => record.final_arguments ?? record.arguments;

/** Gives the caller of each recorded call. The host's own keys are not recorded, but what they pinned is. */
export function callersIn({ calls }: Trace, tools: ReadonlyMap<string, Tool>): (record: AuditRecord) => Context {
  const withPins = (known: Context | undefined, call: AuditRecord): Context => {
    let pinned = known ?? {};
    for (const [path, { from }] of eachRule(tools.get(call.tool)?.arguments)) {
      const value = from && call.final_arguments ? firstAt(call.final_arguments, path) : undefined;
      if (from && value !== undefined && stepsOf(from).every((step) => typeof step === "string")) {
        pinned = withField(pinned, fieldsOf(from), value);
      }
    }
    return pinned;
  };
  // A call that was refused early shows no pin, but the caller's other calls may.
  const keyOf = (record: AuditRecord) => canonical(callerOf(record));
  const byCaller = new Map<string, Context>();
  for (const call of calls) byCaller.set(keyOf(call), withPins(byCaller.get(keyOf(call)), call));
  return (record) => {
    const { tenant_id, user_id, app_id, session_id, trace_id, context } = record;
    return {
      ...withPins(byCaller.get(keyOf(record)), record),
      ...context,
      ...(tenant_id && { tenant_id }),
      user_id,
      app_id,
      session_id,
      trace_id,
    };
  };
}

/** For each step, the calls that Reach made for it: owner look-ups and fallbacks, and theirs in turn. */
export function callsWithin({ calls }: Trace): Map<string, AuditRecord[]> {
  const families = new Map<string, AuditRecord[]>();
  for (const call of calls) {
    const family = isStep(call) ? undefined : families.get(call.parent_id ?? "");
    family?.push(call);
    families.set(call.call_id, family ?? []);
  }
  return families;
}

/** A pin inside a list is the same in each item. */
const firstAt = (root: unknown, path: readonly string[]): unknown =>
  path.reduce((value, key) => {
    const holder = Array.isArray(value) ? readPath(value, [0]) : value;
    return isRecord(holder) ? own(holder, key) : undefined;
  }, root);
