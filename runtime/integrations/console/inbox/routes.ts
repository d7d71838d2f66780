import { Hono } from "hono";
import { html } from "hono/html";
import { type ApprovalRequest, type Decision, MAX_REASON_LENGTH } from "../../../core/operator/approvals.js";
import { MASK } from "../../../core/secrets/mask.js";
import { doubtIds } from "../../../store/call-pages.js";
import { HttpRefusal } from "../../gateway/refusal.js";
import { recordReveal, revealForm, revealsOf } from "../reveal.js";
import { argumentsOf } from "../view/arguments.js";
import { page } from "../view/layout.js";
import { empty, facts, type Html, note, pager, panel, table, time } from "../view/parts.js";
import { brief, count, nameOf } from "../view/words.js";
import { type Env, type Flash, formOf, goTo, linkTo, operatorIn, type Request } from "../visit.js";
import { card, SEVERAL, stateOf, titleOf } from "./card.js";
import { findItem, type Item, listItems } from "./items.js";

const PAGE_SIZE = 20;
const MAX_AT_ONCE = 100;
const ANSWERED = { states: ["approved", "rejected", "spent", "expired"], latestFirst: true } as const;

const SEVERAL_FORM = html`<form id="${SEVERAL}" class="several" method="post" action="answer">
  <button type="submit" disabled hidden></button>
  <b data-count>Selected</b>
  <button type="button" class="subtle" data-select-all>Select all</button>
  <button class="primary" name="decision" value="approve">Approve selected</button>
  <input name="reason" maxlength="${MAX_REASON_LENGTH}" aria-label="Reason for rejecting" placeholder="Why not?" autocomplete="off">
  <button class="danger" name="decision" value="reject">Reject selected</button>
</form>`;

const history = (items: readonly Item[]): Html =>
  table(
    ["Request", "State", "For", "Answered by", "Asked"],
    items.map((item) => [
      html`<a href="approvals/${item.approval.approval_id}">${titleOf(item.approval)}</a>`,
      stateOf(item),
      nameOf(item.approval),
      item.approval.decisions.map(nameOf).join(", "),
      time(item.approval.created_at),
    ]),
  );

async function inbox(request: Request) {
  const { visit } = request.var;
  const after = request.req.query("after");
  const { db } = await visit.services.store.open();
  const [waiting, answered, doubts] = await Promise.all([
    listItems(visit, { states: ["pending"], limit: PAGE_SIZE }, after),
    listItems(visit, { ...ANSWERED, limit: 5 }),
    visit.actor.mayOperate ? doubtIds(db, visit.actor.tenant, 0, 1) : [],
  ]);
  const { length } = waiting.items;
  const cards = await Promise.all(waiting.items.map((item) => card(visit, item, "inbox")));
  const body = html`
    <div id="doubts" data-live>${doubts.length > 0 && note("warn", html`A write may or may not have happened. <a href="doubts">Settle it</a>`)}</div>
    <div id="cards" class="cards" data-cards="Answered or expired">${cards}</div>
    ${SEVERAL_FORM}
    <div id="rest" data-live>
      ${length === 0 && empty("Nothing waits for you", "When a model wants to do something that needs your yes, it appears here. There is no need to reload.")}
      ${pager(!!after && ["First page", "inbox"], !!waiting.next && ["More that wait", linkTo("inbox", { after: waiting.next })])}
      ${answered.items.length > 0 && panel(html`Answered or expired <a href="approvals">See all</a>`, history(answered.items))}
    </div>`;
  const waits = `${waiting.next ? "More than " : ""}${count(length, "request")} ${length === 1 ? "waits" : "wait"}. Nothing is sent without a yes.`;
  const lead = html`<span id="waiting" data-live>${length === 0 ? "What a model may only do with a person's yes." : waits}</span>`;
  const tally = length > 0 ? `${length}${waiting.next ? "+" : ""}` : undefined;
  return page(request, { section: "inbox", title: "Inbox", tally, lead, body });
}

async function approvalPage(request: Request, id: string, reveal: boolean) {
  const { visit } = request.var;
  const item = await findItem(visit, id, reveal);
  const { approval } = item;
  if (reveal) await recordReveal(visit, { id: approval.approval_id, tenant_id: approval.tenant_id });
  const { mayOperate } = visit.actor;
  const hasSecrets = JSON.stringify(approval.arguments).includes(MASK);
  const details = facts([
    ["Tool", html`<code>${approval.tool}</code>`],
    ["Description", !approval.writes && brief(approval.description, 2000)],
    ["Operation", !approval.writes && html`<code>${brief(approval.operation, 300)}</code> at ${approval.api}`],
    ["Reason", approval.reason],
    ["Expires", time(approval.expires_at)],
    ["Approval ID", html`<code>${approval.approval_id}</code>`],
    [
      "What led to it",
      mayOperate && html`<a href="${linkTo("waterfall", { trace: approval.trace_id })}">The calls of this trace</a>`,
    ],
    ["Revealed to", mayOperate && (await revealsOf(visit, id))],
  ]);
  const body = html`${reveal && note("warn", "Secrets are shown. This was recorded under your name.")}
    <div id="cards" class="cards" ${!reveal && html`data-cards="Deleted"`}>${await card(visit, item, "page")}</div>${panel("Details", details)}`;
  const aside = mayOperate && hasSecrets && !reveal && revealForm(`approvals/${approval.approval_id}`);
  return page(request, { section: "inbox", title: "Request for approval", aside, body });
}

function sentenceFor({ state, times }: ApprovalRequest): string {
  if (state === "rejected") return "Rejected. The model is told when it makes the call again.";
  if (state === "pending") return "Your approval is recorded. It needs one more, from somebody else.";
  return `Approved${times ? `, with ${count(times, "further call")}` : ""}. It runs when the call is made again.`;
}

function flashFor(decisions: readonly Decision[], verb: string): Flash {
  const [first] = decisions;
  if (first === undefined)
    return { tone: "bad", text: "Nothing was selected. Tick the requests that you want to answer." };
  if (decisions.length === 1 && first.ok) return { tone: "good", text: sentenceFor(first.approval) };
  const faults = decisions.flatMap((each) => (each.ok ? [] : each.error.message));
  const done = `${verb} ${count(decisions.length - faults.length, "request")}.`;
  if (faults.length === 0) return { tone: "good", text: done };
  const lead = decisions.length === 1 ? "Nothing was changed." : `${done} ${faults.length} could not be answered.`;
  return { tone: "bad", text: `${lead} ${brief([...new Set(faults)].join(" "), 600)}` };
}

async function answer(request: Request) {
  const { reach, context } = request.var.visit;
  const form = await formOf(request);
  const [ids, decision] = [[...new Set(form.getAll("id"))], form.get("decision")];
  if (decision !== "approve" && decision !== "reject") throw new HttpRefusal(400, "Choose to approve or to reject.");
  if (ids.length > MAX_AT_ONCE) throw new HttpRefusal(400, `Answer at most ${MAX_AT_ONCE} requests at once.`);
  const decisions: Decision[] = [];
  for (const id of ids) {
    decisions.push(
      await (decision === "approve"
        ? reach.approve(id, context, { times: Number(form.get("times")) })
        : reach.reject(id, context, { reason: form.get("reason") ?? undefined })),
    );
  }
  const path = form.get("from") === "page" && ids[0] ? `approvals/${encodeURIComponent(ids[0])}` : "inbox";
  return goTo(request, path, flashFor(decisions, decision === "approve" ? "You approved" : "You rejected"));
}

export const inboxRoutes = new Hono<Env>()
  .get("/inbox", inbox)
  .post("/answer", answer)
  .get("/approvals", async (request) => {
    const after = request.req.query("after");
    const { items, next } = await listItems(request.var.visit, { ...ANSWERED, limit: 50 }, after);
    const body = [
      items.length > 0
        ? html`<div class="panel">${history(items)}</div>`
        : empty("Nothing has been answered yet", html`What waits is in the <a href="inbox">inbox</a>.`),
      pager(!!after && ["Newest", "approvals"], !!next && ["Older", linkTo("approvals", { after: next })]),
    ];
    return page(request, { section: "inbox", title: "Answered or expired", body });
  })
  .get("/approvals/:id", (request) => approvalPage(request, request.req.param("id"), false))
  .post("/approvals/:id", (request) => {
    operatorIn(request);
    return approvalPage(request, request.req.param("id"), true);
  })
  .get("/approvals/:id/text", async (request) => {
    const { visit } = request.var;
    const { approval } = await findItem(visit, request.req.param("id"));
    const calls = (approval.writes ?? [approval]).map(({ tool, arguments: args }) => {
      // A value's own lines are indented, so that none can pose as another argument.
      const lines = Array.from(
        argumentsOf(visit.services.registry.get(tool), args),
        ({ path, text, remarks }) =>
          `  ${path}${remarks.map((each) => ` (${each})`).join("")}: ${text.replaceAll("\n", "\n    | ")}`,
      );
      return [tool, ...lines].join("\n");
    });
    return request.text(`${calls.join("\n\n")}\n`);
  });
