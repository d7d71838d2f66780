import { APPROVE } from "../core/operator/actor.js";
import type { ApprovalRequest } from "../core/operator/approvals.js";
import { type ExitStatus, UsageError } from "../util/command.js";
import { formatRevealed, plain } from "../util/display.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { briefly, callerName, formatTable, print, printJson, printJsonArray } from "./print.js";
import { operatorFor, withReach } from "./session.js";

export const approvals = defineCommand({
  name: "approvals",
  summary: "List, show, approve or reject the calls that wait for approval",
  operands: {
    action: { choices: ["list", "show", "approve", "reject"], default: "list" },
    id: { describe: "An approval_id" },
  },
  flags: {
    ...REPORT_FLAGS,
    times: { type: "number", describe: "With approve: also allow this many further calls of the tool" },
    reason: { describe: "With reject: why not. The model is told" },
  },
  run: ({ action, id, format, reveal, tenant, times, reason, ...flags }) =>
    withReach(
      flags,
      async (reach, context): Promise<ExitStatus> => {
        if (action === "list") {
          const open = await reach.approvals({ reveal, tenant_id: tenant });
          await (format === "json" ? printJsonArray(open) : print(tableOf(open)));
          return 0;
        }
        if (id === undefined) throw new UsageError(`Name the approval: reach approvals ${action} ID`);
        const operator = operatorFor(tenant === undefined ? context : { ...context, tenant_id: tenant });
        if (action !== "show") {
          const decision = await (action === "approve"
            ? reach.approve(id, operator, { times })
            : reach.reject(id, operator, { reason }));
          if (!decision.ok) {
            console.error(decision.error.message);
            if (flags.context === undefined && decision.error.message.includes(APPROVE)) {
              console.error(`Say who approves with --context '{"user_id":"…","roles":["…"]}'.`);
            }
            return decision.error.code === "denied" ? 1 : 2;
          }
        }
        const approval = await reach.approval(id, { reveal, approver: operator });
        if (approval === undefined) throw new UsageError("There is no approval with this id.");
        if (times && !approval.times) console.error("No further calls were granted: this approval cannot give any.");
        await (format === "json" ? printJson(approval) : print(pageOf(approval)));
        return 0;
      },
      { needsTools: false },
    ),
});

function tableOf(open: readonly ApprovalRequest[]): string {
  if (open.length === 0) return "No approval is open.";
  const rows = open.map((each) => [
    each.approval_id,
    each.kind,
    each.state,
    callerName(each),
    each.tool,
    briefly(JSON.stringify(each.arguments)),
  ]);
  return formatTable([["ID", "KIND", "STATE", "CALLER", "TOOL", "ARGUMENTS"], ...rows]);
}

function pageOf(approval: ApprovalRequest): string {
  const { approval_id, kind, state, tool, operation, app_id, decisions } = approval;
  const facts = formatTable([
    ["Approval", `${approval_id} (${kind})`],
    ["State", state],
    ["Why", approval.reason],
    ["Caller", `${callerName(approval)}${app_id ? ` in ${app_id}` : ""}`],
    ["Tool", `${tool}: ${operation}`],
    ["Expires", approval.expires_at],
    ...(approval.times ? [["Grant", `${approval.times} further calls`]] : []),
    ...decisions.map((each) => [
      "Decision",
      `${each.decision} by ${each.user_id ?? "anonymous"}${each.via ? `, through ${each.via},` : ""} at ${each.at}${each.reason ? `: ${each.reason}` : ""}`,
    ]),
  ]);
  return `${facts}\n${plain(approval.description)}\n${formatRevealed(approval.arguments)}`;
}
