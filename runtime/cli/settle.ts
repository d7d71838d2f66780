import type { AuditRecord } from "../contract/audit-record.js";
import { type ExitStatus, UsageError } from "../util/command.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { briefly, callerName, formatTable, print, printJsonArray } from "./print.js";
import { operatorFor, withReach } from "./session.js";

export const settle = defineCommand({
  name: "settle",
  summary: "List the writes whose outcome is unknown, or record what became of one",
  operands: { call: { describe: "The write's call_id" } },
  flags: {
    applied: { type: "boolean", conflicts: ["not-applied"], describe: "It happened, and will not be sent again" },
    "not-applied": { type: "boolean", describe: "It did not happen, and may be sent again" },
    amend: { type: "boolean", describe: "Let --not-applied replace an earlier --applied" },
    tenant: REPORT_FLAGS.tenant,
    format: REPORT_FLAGS.format,
  },
  run: ({ call, applied, notApplied, amend, tenant, format, ...flags }) =>
    withReach(
      flags,
      async (reach, context): Promise<ExitStatus> => {
        if ((call === undefined) === Boolean(applied || notApplied)) {
          throw new UsageError(
            "Name the call and what became of it: reach settle CALL_ID --applied, or --not-applied.",
          );
        }
        const operator = operatorFor(tenant === undefined ? context : { ...context, tenant_id: tenant });
        if (call === undefined) {
          const records = await reach.unsettled(operator);
          await (format === "json" ? printJsonArray(records) : print(tableOf(records)));
          return 0;
        }
        const outcome = applied ? "applied" : "not_applied";
        if (!(await reach.settle(call, outcome, operator, { amend }))) {
          const record = await reach.auditFor(operator).record(call);
          if (record?.settled?.as === "applied" && notApplied && !amend) {
            throw new UsageError("This write was settled as applied. If that was a mistake, add --amend.");
          }
          throw new UsageError("This call has no write in doubt. reach settle lists those that have.");
        }
        await print(
          format === "json"
            ? JSON.stringify({ call_id: call, settled: outcome })
            : `Settled as ${outcome.replace("_", " ")}.`,
        );
        return 0;
      },
      { needsTools: false },
    ),
});

function tableOf(records: readonly AuditRecord[]): string {
  if (records.length === 0) return "No write is in doubt.";
  const rows = records.map((each) => [
    each.call_id,
    each.time,
    callerName(each),
    each.tool,
    briefly(JSON.stringify(each.arguments)),
  ]);
  return formatTable([["CALL", "TIME", "CALLER", "TOOL", "ARGUMENTS"], ...rows]);
}
