import { html } from "hono/html";
import { APPROVE } from "../../../core/operator/actor.js";
import { type ApprovalRequest, MAX_REASON_LENGTH, MAX_TIMES, YESES_NEEDED } from "../../../core/operator/approvals.js";
import type { ApprovalDecision } from "../../../store/approvals.js";
import type { CallLine } from "../../../store/call-pages.js";
import { revealHidden } from "../../../util/display.js";
import { listOf } from "../../../util/text.js";
import { argumentList, Room } from "../view/arguments.js";
import { badge, type Content, caller, type Html, hidden, note, outcomeBadge, said, time } from "../view/parts.js";
import { brief, count, labelOf, nameOf, summaryOf, timeLeft } from "../view/words.js";
import type { Visit } from "../visit.js";
import { type Item, saidFor } from "./items.js";

/** The form to which the cards' check boxes belong. */
export const SEVERAL = "several";

export const titleOf = ({ tool, writes }: ApprovalRequest): string =>
  writes ? `A script with ${count(writes.length, "write")}` : labelOf(tool);

export function stateOf({ approval, runs }: Item): Html {
  const { state, kind, decisions, writes } = approval;
  const ran = runs.filter((run) => run !== undefined);
  if (ran[0] && !writes) {
    const { outcome, settled } = ran[0];
    return outcome === "ok" ? badge("Has run", "good") : html`${badge("Has run")} ${outcomeBadge(outcome, settled)}`;
  }
  if (ran[0]) {
    const failed = ran.filter(({ outcome }) => outcome !== "ok" && outcome !== "running").length;
    return html`${badge(`${ran.length} of ${runs.length} have run`, "good")} ${failed > 0 && badge(`${failed} did not succeed`, "bad")}`;
  }
  const isApproved = decisions.length >= YESES_NEEDED[kind];
  if (state === "rejected") return badge("Rejected", "bad");
  if (state === "approved") return badge("Approved, not run yet", "info");
  if (state === "expired") return badge(isApproved ? "Approved, expired before it ran" : "Expired");
  if (state === "spent") return badge(writes ? "No longer needed" : "Has run");
  return badge(kind === "dual" ? `${decisions.length} of 2 approvals` : "Waiting", "warn");
}

/** The approval's own reason names tools and ids, so the usual cases are put in plainer words. */
function whyAsked({ cause, kind, reason }: ApprovalRequest): Content {
  if (cause === "repeat")
    return note("warn", html`<b>This was done a moment ago.</b> A yes does it a second time. ${reason}`);
  if (cause === "doubt")
    return note("warn", html`<b>This may have been done already.</b> Check before you say yes. ${reason}`);
  const need = kind === "dual" ? "a yes from two people other than the one who asked" : "a yes before it is sent";
  return html`<p class="quiet">Why it waits: it needs ${need}.</p>`;
}

/** Only a `dual` is shown to people who cannot approve it. */
function whyNot({ actor }: Visit, { user_id, decisions }: ApprovalRequest): string {
  const { user } = actor.caller;
  if (user === user_id) return "You asked for this, so two others must approve it.";
  if (decisions.some((each) => each.user_id === user)) return "You have approved it. Somebody else must too.";
  return `You can only reject it. Approving takes a role with ${APPROVE}, in its tenant.`;
}

function decisionLine({ user_id, via, decision, reason, at }: ApprovalDecision): Html {
  return html`<li class="${decision}">${decision === "approved" ? "Approved" : "Rejected"} by <b>${nameOf({ user_id })}</b>${
    via && ` through ${brief(via)}`
  }, ${time(at)}${reason && html`: <q>${revealHidden(reason)}</q>`}</li>`;
}

function runLink({ actor }: Visit, run: CallLine | undefined): Content {
  if (!run) return undefined;
  const outcome = outcomeBadge(run.outcome, run.settled);
  return html`<p class="quiet">Sent ${time(run.started_at)} ${outcome} ${actor.mayOperate && html`<a href="calls/${run.id}">See the call</a>`}</p>`;
}

function whatIsSent(visit: Visit, { approval, runs }: Item, room: Room): Content {
  const { registry } = visit.services;
  if (!approval.writes)
    return [argumentList(registry.get(approval.tool), approval.arguments, room), runLink(visit, runs[0])];
  const steps: Html[] = [];
  for (const [at, { tool, arguments: args }] of approval.writes.entries()) {
    if (room.isExceeded) break;
    const entry = registry.get(tool);
    const isNew = tool !== approval.writes[at - 1]?.tool;
    steps.push(html`<li><p><b>${labelOf(tool)}</b> <span class="quiet">${isNew && entry && summaryOf(entry.tool.description)}</span></p>
      ${argumentList(entry, args, room)}${runLink(visit, runs[at])}</li>`);
  }
  return html`<ol class="writes">${steps}</ol>`;
}

function actions(visit: Visit, { approval, mayApprove }: Item, from: string, isCut: boolean): Content {
  const { approval_id: id, state, grantable, times, writes, tool, run_id } = approval;
  const isGranting = state === "spent" && times && Date.parse(approval.expires_at) > Date.now();
  if (state !== "pending" && state !== "approved" && !isGranting) return undefined;
  const form = (decision: string, body: Content) =>
    html`<form method="post" action="answer">${hidden("id", id)}${hidden("from", from)}${hidden("decision", decision)}${body}</form>`;
  const tools = listOf([...new Set((writes ?? [{ tool }]).map((each) => `“${labelOf(each.tool)}”`))], "and", 5);
  const grant = html`<label>Further calls to allow<input type="number" name="times" min="1" max="${MAX_TIMES}" value="5" required></label>
    <button class="primary">Approve and allow</button>
    <small>That many more calls of ${tools} go through unseen, whatever their arguments, in this ${run_id ? "script" : "conversation"} and until the time is up.</small>`;
  const rejection = html`<label class="wide">Reason, which the model gets<input name="reason" maxlength="${MAX_REASON_LENGTH}" autocomplete="off"></label>
    <button class="danger">${state === "pending" ? "Reject" : "Withdraw"}</button>`;
  return html`<div class="actions">
    ${mayApprove && (isCut ? html`<a class="button primary" href="approvals/${id}">Read all of it</a>` : form("approve", html`<button class="primary">Approve</button>`))}
    <details name="${id}"><summary class="button">${state === "pending" ? "Reject…" : "Withdraw the approval…"}</summary>${form("reject", rejection)}</details>
    ${mayApprove && grantable && !isCut && html`<details name="${id}"><summary class="button subtle">Allow more…</summary>${form("approve", grant)}</details>`}
    ${state === "pending" && !mayApprove && html`<p class="quiet">${whyNot(visit, approval)}</p>`}
  </div>`;
}

/** In the inbox a card is brief, and one that had to be cut cannot be approved there. On its own page it has more room. */
export async function card(visit: Visit, item: Item, where: "inbox" | "page"): Promise<Html> {
  const { approval, mayApprove, runs } = item;
  const { approval_id: id, state, decisions, cause, expires_at, times, writes } = approval;
  const room = where === "inbox" ? Room.inList() : Room.onPage();
  const sent = whatIsSent(visit, item, room);
  const [title, isCut] = [titleOf(approval), room.isExceeded];
  // A yes that could double a write is never one of several.
  const isSelectable = where === "inbox" && mayApprove && !isCut && cause === "tool";
  const { registry } = visit.services;
  const isDestructive = (writes ?? [approval]).some(({ tool }) => registry.get(tool)?.tool.effect === "destructive");
  const message = await saidFor(visit, item);
  const isOpen = state === "pending" || state === "approved";
  const version = [state, decisions.length, ...runs.map((run) => run?.outcome)].join();
  return html`<article class="card" id="approval-${id}" data-version="${version}">
    <header>
      ${isSelectable && html`<input type="checkbox" name="id" value="${id}" form="${SEVERAL}" aria-label="Select: ${title}, for ${nameOf(approval)}">`}
      <h2>${where === "inbox" ? html`<a href="approvals/${id}">${title}</a>` : title} ${isDestructive && badge("Destructive", "bad")}</h2>
      <span class="state">${stateOf(item)}${isOpen && html`<span class="quiet">${timeLeft(Date.parse(expires_at) - Date.now())}</span>`}</span>
    </header>
    <p>${writes ? "One yes lets each of these through once." : summaryOf(approval.description)}</p>
    <p class="quiet">Asked for ${caller(approval)}, ${time(approval.created_at)}</p>
    ${said(message, where === "inbox" ? 500 : undefined)}
    ${sent}
    ${isCut && where === "page" && note("warn", html`This is too long to show whole. <a href="approvals/${id}/text">Read all of it as plain text</a> before you answer.`)}
    ${state === "pending" && whyAsked(approval)}
    ${decisions.length > 0 && html`<ul class="decisions">${decisions.map(decisionLine)}${times && html`<li>With ${count(times, "further call")} allowed.</li>`}</ul>`}
    ${state === "approved" && html`<p class="quiet">Approving sends nothing. It runs when the ${writes ? "script is resumed" : "same call is made again"}.</p>`}
    ${actions(visit, item, where, isCut && where === "inbox")}
  </article>`;
}
