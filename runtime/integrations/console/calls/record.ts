// One call's page.
import { html } from "hono/html";
import type { AuditRecord, Drift } from "../../../contract/audit-record.js";
import { REVEAL } from "../../../contract/console.js";
import { RUN_SCRIPT } from "../../../contract/names.js";
import { revealHidden } from "../../../util/display.js";
import { isRecord } from "../../../util/json.js";
import { HttpRefusal } from "../../gateway/refusal.js";
import { recordReveal, revealForm, revealsOf } from "../reveal.js";
import { page } from "../view/layout.js";
import {
  type Content,
  caller,
  facts,
  json,
  note,
  outcomeBadge,
  panel,
  preformatted,
  said,
  table,
  time,
} from "../view/parts.js";
import { brief, duration, nameOf, number } from "../view/words.js";
import { linkTo, operatorIn, type Request, type Visit } from "../visit.js";
import { waterfall } from "./waterfall.js";

export const DRIFT_KINDS: Readonly<Record<Drift["kind"], string>> = {
  unknown_field: "New field",
  missing_field: "Missing field",
  wrong_type: "Wrong type",
  unknown_value: "New value",
};

export async function findRecord({ reach, context }: Visit, id: string, reveal = false): Promise<AuditRecord> {
  const record = await reach.auditFor(context).record(id, { reveal });
  if (record) return record;
  throw new HttpRefusal(404, "You have no call with this id. It may be another tenant's, or have been deleted.");
}

function factsOf(record: AuditRecord, reveals: Content) {
  const { call_id, trace_id, session_id, parent_id, approval, operation, api, tokens, rules, settled } = record;
  const approvers = approval?.by.map((user_id) => nameOf({ user_id })).join(" and ");
  const approved = approvers ? `Given by ${approvers}` : "Asked for";
  return facts([
    ["For", caller(record)],
    [
      "Made by",
      record.run_id ? "A script" : record.from_model ? "A model" : parent_id ? "Reach, for another call" : "A program",
    ],
    ["Operation", operation && html`<code>${brief(operation, 300)}</code> at ${api}`],
    ["Approval", approval && (approval.id ? html`<a href="approvals/${approval.id}">${approved}</a>` : approved)],
    [
      "Doubt",
      (settled || record.outcome === "outcome_unknown") &&
        html`<a href="doubts/${call_id}">${settled ? `Settled by ${nameOf({ user_id: settled.by })}` : "Settle it"}</a>`,
    ],
    ["Script", record.run_id && html`<code>${record.run_id}</code>`],
    ["Rules", rules.length > 0 && html`<code>${brief(rules.join(", "), 500)}</code>`],
    [
      "Tokens",
      record.from_model &&
        `About ${number(tokens.arguments)} for the arguments, ${number(tokens.result)} for the result`,
    ],
    ["Part of", parent_id && html`<a href="calls/${parent_id}"><code>${parent_id}</code></a>`],
    [
      "Conversation",
      session_id &&
        html`<a href="${linkTo("waterfall", { session: session_id, tenant: record.tenant_id })}"><code>${brief(session_id)}</code></a>`,
    ],
    ["Trace", html`<a href="${linkTo("waterfall", { trace: trace_id })}"><code>${brief(trace_id)}</code></a>`],
    ["Call ID", html`<code>${call_id}</code>`],
    ["Revealed to", reveals],
  ]);
}

export async function callPage(request: Request, id: string, reveal: boolean) {
  const visit = operatorIn(request);
  const record = await findRecord(visit, id, reveal);
  if (reveal) await recordReveal(visit, { id: record.call_id, tenant_id: record.tenant_id });
  const { call_id, result, reply, drift = [], metadata_only } = record;
  const part = (title: string, value: unknown) =>
    value !== undefined &&
    panel(title, json(value, html`For all of it, run <code>reach audit show ${call_id}</code>.`));
  const code = record.tool === RUN_SCRIPT && isRecord(record.arguments) && record.arguments.code;
  const driftRows = drift.map(({ path, kind, message }) => [
    html`<code>${brief(path, 200)}</code>`,
    DRIFT_KINDS[kind],
    brief(message, 300),
  ]);
  const body = [
    reveal &&
      note(
        "warn",
        html`Secrets are shown. This was recorded under your name. <a href="calls/${call_id}">Hide them</a>`,
      ),
    result?.ok === false && note("plain", html`<b>The caller was told:</b> ${brief(result.error.message, 1000)}`),
    panel("Details", [factsOf(record, await revealsOf(visit, call_id)), said(record.context.user_message)]),
    typeof code === "string" && panel("The script", preformatted(revealHidden(code))),
    driftRows.length > 0 &&
      panel("Where the reply strays from its spec", table(["Field", "Finding", "Detail"], driftRows)),
    metadata_only && note("plain", "No argument or reply of this call was kept."),
    html`<div class="pair">${[
      part("Arguments", record.arguments),
      part("As they were sent", record.final_arguments),
      part("Result", result),
      part("The upstream's reply", reply),
    ]}</div>`,
    Object.keys(record.steps).length > 0 && panel("Steps", waterfall([record], true)),
  ];
  const lead = html`${outcomeBadge(record.outcome, record.settled?.as)} ${time(record.time)}, in ${duration(record.duration_ms)}`;
  const aside = !reveal && !metadata_only && record.tool !== REVEAL && revealForm(`calls/${call_id}`);
  return page(request, { section: "calls", title: brief(record.tool), lead, aside, body });
}
