import type { ApprovalRequest } from "../core/operator/approvals.js";
import { type ExitStatus, UsageError } from "../util/command.js";
import { formatJson, plain } from "../util/display.js";
import { defineCommand, REPORT_FLAGS } from "./command.js";
import { briefly, formatTable, print, printJson, printJsonArray } from "./print.js";
import { withReach } from "./session.js";

export const approvals = defineCommand({
  name: "approvals",
  summary: "List, show, approve or reject the calls that wait for approval",
  operands: {
    action: { choices: ["list", "show", "approve", "reject"], default: "list" },
    id: { describe: "An approval_id" },
  },
  flags: REPORT_FLAGS,
  run: ({ action, id, format, reveal, ...flags }) =>
    withReach(
      flags,
      async (reach, context): Promise<ExitStatus> => {
        if (action === "list") {
          const open = await reach.approvals({ reveal });
          await (format === "json" ? printJsonArray(open) : print(tableOf(open)));
          return 0;
        }
        if (id === undefined) throw new UsageError(`Name the approval: reach approvals ${action} ID`);
        if (action !== "show") {
          const decision = await (action === "approve" ? reach.approve(id, context) : reach.reject(id, context));
          if (!decision.ok) {
            console.error(decision.error.message);
            if (flags.context === undefined && /^Only the user/.test(decision.error.message)) {
              // A quote in the id must not end the shell's string.
              const caller = JSON.stringify({ user_id: (await reach.approval(id))?.user_id }).replaceAll(
                "'",
                "\\u0027",
              );
              console.error(plain(`If that is you, add --context '${caller}'.`));
            }
            return decision.error.code === "denied" ? 1 : 2;
          }
        }
        const approval = await reach.approval(id, { reveal });
        if (approval === undefined) throw new UsageError("There is no approval with this id.");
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
    each.user_id,
    each.tool,
    briefly(JSON.stringify(each.arguments)),
  ]);
  return formatTable([["ID", "KIND", "STATE", "USER", "TOOL", "ARGUMENTS"], ...rows]);
}

function pageOf(approval: ApprovalRequest): string {
  const { approval_id, kind, state, tool, operation, user_id, app_id, decisions } = approval;
  const facts = formatTable([
    ["Approval", `${approval_id} (${kind})`],
    ["State", state],
    ["Why", approval.reason],
    ["Caller", `${user_id ?? "anonymous"}${app_id ? ` in ${app_id}` : ""}`],
    ["Tool", `${tool}: ${operation}`],
    ["Expires", approval.expires_at],
    ...decisions.map((each) => ["Decision", `${each.decision} by ${each.user_id ?? "anonymous"} at ${each.at}`]),
  ]);
  return `${facts}\n${plain(approval.description)}\n${formatJson(approval.arguments)}`;
}
