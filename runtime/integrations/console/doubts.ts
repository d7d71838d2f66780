import { Hono } from "hono";
import { html } from "hono/html";
import type { AuditRecord } from "../../contract/audit-record.js";
import { doubtIds, settledCalls } from "../../store/call-pages.js";
import { writeOfCall } from "../../store/writes.js";
import { HttpRefusal } from "../gateway/refusal.js";
import { findRecord } from "./calls/record.js";
import { argumentList, Room } from "./view/arguments.js";
import { page } from "./view/layout.js";
import {
  type Content,
  caller,
  empty,
  type Html,
  hidden,
  note,
  outcomeBadge,
  pager,
  panel,
  said,
  table,
  time,
} from "./view/parts.js";
import { brief, duration, labelOf, nameOf, summaryOf } from "./view/words.js";
import { type Env, formOf, goTo, linkTo, operatorIn, skipIn, type Visit } from "./visit.js";

const PAGE_SIZE = 10;
const FINDINGS = { applied: "It happened", not_applied: "It did not happen" } as const;

function attemptsOf({ attempts, time: began }: AuditRecord): Content {
  if (attempts.length === 0)
    return html`<p class="quiet">The process stopped while it was sending this, so no attempt is recorded.</p>`;
  return table(
    ["Attempt", "Began", "Ended with", "Could it have happened?", "#Took"],
    attempts.map(({ status, start_ms, duration_ms, applied }, at) => [
      `Attempt ${at + 1}`,
      time(Date.parse(began) + start_ms),
      html`<code>${brief(status)}</code>`,
      applied === "no" ? "No" : "Yes",
      duration(duration_ms),
    ]),
  );
}

function settlement({ call_id, settled, outcome }: AuditRecord): Content {
  const form = (body: Html) => html`<form method="post" action="doubts/${call_id}">${body}</form>`;
  if (!settled) {
    const choice = (value: keyof typeof FINDINGS, effect: string) =>
      html`<label class="choice"><input type="radio" name="outcome" value="${value}" required><span><b>${FINDINGS[value]}</b><small>${effect}</small></span></label>`;
    return form(html`<fieldset><legend>Look in the upstream system. What did you find?</legend>
      ${choice("applied", "It is never sent again.")}${choice("not_applied", "It may be sent again.")}</fieldset>
      <button class="primary">Settle</button>`);
  }
  const lines = [...(settled.amends ?? []), settled].map(
    (finding) =>
      html`<li>“${FINDINGS[finding.as]}”, said <b>${nameOf({ user_id: finding.by })}</b>${"until" in finding && html`, until ${time(finding.until)}`}</li>`,
  );
  const other = settled.as === "applied" ? "not_applied" : "applied";
  const amendment = html`${hidden("outcome", other)}${hidden("amend", "yes")}<button class="danger">Change to “${FINDINGS[other]}”</button>
    <small>${other === "applied" ? "It is then never sent again." : "It may then be sent again, and happens twice if this is wrong."}</small>`;
  return html`<ul class="decisions">${lines}</ul>
    ${outcome !== "ok" && html`<div class="actions"><details><summary class="button">Amend…</summary>${form(amendment)}</details></div>`}`;
}

/** `resent` is the call that sent the write last, where that is another. */
function doubtCard({ services }: Visit, record: AuditRecord, room: Room, resent?: AuditRecord): Html {
  const { call_id, tool, operation, reply, metadata_only } = record;
  const entry = services.registry.get(tool);
  return html`<article class="card" id="doubt-${call_id}">
    <header><h2><a href="doubts/${call_id}">${labelOf(tool)}</a></h2><span class="state">${outcomeBadge(record.outcome, record.settled?.as)}</span></header>
    ${entry && html`<p>${summaryOf(entry.tool.description)}</p>`}
    <p class="quiet">Sent for ${caller(record)}, ${time(record.time)}${operation && html`, as <code>${brief(operation)}</code>`}. <a href="calls/${call_id}">See the call</a></p>
    ${said(record.context.user_message)}
    ${metadata_only ? html`<p class="quiet">Its arguments were not kept.</p>` : argumentList(entry, record.final_arguments ?? record.arguments, room)}
    ${attemptsOf(record)}
    ${resent && html`<p class="quiet">It was <a href="calls/${resent.call_id}">sent again</a> under the same key, ${time(resent.time)}.</p>${attemptsOf(resent)}`}
    ${reply?.ok === false && html`<p class="quiet">${brief(reply.message.split(/(?<=\.) /)[0] ?? "", 500)}</p>`}
    ${settlement(record)}
  </article>`;
}

async function cardOf(visit: Visit, record: AuditRecord, room: Room): Promise<Html> {
  const write = await writeOfCall((await visit.services.store.open()).db, record.call_id);
  if (write?.state !== "unknown" && !record.settled)
    return note(
      "good",
      html`This call has no write in doubt. <a href="calls/${record.call_id}">See what became of it</a>`,
    );
  const audit = visit.reach.auditFor(visit.context);
  return doubtCard(
    visit,
    record,
    room,
    write && write.holder !== record.call_id ? await audit.record(write.holder) : undefined,
  );
}

export const doubtRoutes = new Hono<Env>()
  .get("/doubts", async (request) => {
    const visit = operatorIn(request);
    const skip = skipIn(request);
    const { db } = await visit.services.store.open();
    const { tenant } = visit.actor;
    const [ids, settled] = await Promise.all([doubtIds(db, tenant, skip, PAGE_SIZE + 1), settledCalls(db, tenant, 10)]);
    const audit = visit.reach.auditFor(visit.context);
    const records = await Promise.all(ids.slice(0, PAGE_SIZE).map((id) => audit.record(id)));
    const cards = await Promise.all(records.flatMap((record) => (record ? cardOf(visit, record, Room.inList()) : [])));
    const rows = settled.map((call) => [
      html`<a href="doubts/${call.id}">${labelOf(call.tool)}</a>`,
      outcomeBadge(call.outcome, call.settled),
      nameOf(call),
      time(call.started_at),
    ]);
    const rest = [
      cards.length === 0 &&
        empty("No write is in doubt", "A write appears here when it was sent and no clear answer came back."),
      pager(
        skip > 0 && ["First page", "doubts"],
        ids.length > PAGE_SIZE && ["More", linkTo("doubts", { skip: skip + PAGE_SIZE })],
      ),
      rows.length > 0 && panel("Settled", table(["Write", "Finding", "For", "Sent"], rows)),
    ];
    const body = html`<div class="cards" data-cards="No longer in doubt">${cards}</div><div id="rest" data-live>${rest}</div>`;
    const lead =
      "These were sent, and no clear answer came back. Reach will not risk a second one until somebody has checked.";
    return page(request, { section: "doubts", title: "Writes in doubt", lead, body });
  })
  .get("/doubts/:id", async (request) => {
    const visit = operatorIn(request);
    const body = await cardOf(visit, await findRecord(visit, request.req.param("id")), Room.onPage());
    return page(request, { section: "doubts", title: "Write in doubt", body });
  })
  .post("/doubts/:id", async (request) => {
    const { reach, context } = operatorIn(request);
    const [id, form] = [request.req.param("id"), await formOf(request)];
    const [outcome, amend] = [form.get("outcome"), form.has("amend")];
    if (outcome !== "applied" && outcome !== "not_applied") throw new HttpRefusal(400, "Choose whether it happened.");
    if (await reach.settle(id, outcome, context, { amend }))
      return goTo(request, "doubts", {
        tone: "good",
        text: `${amend ? "Amended to" : "Settled as"} “${FINDINGS[outcome]}”.`,
      });
    const text = "Nothing was changed. Somebody else has settled this write, or it is no longer in doubt.";
    return goTo(request, `doubts/${encodeURIComponent(id)}`, { tone: "bad", text });
  });
