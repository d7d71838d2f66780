import { Hono } from "hono";
import { html } from "hono/html";
import type { AuditRecord, Outcome } from "../../../contract/audit-record.js";
import { type CallLine, callLines, type PageFilter, type Position, pageOfCalls } from "../../../store/call-pages.js";
import { label } from "../../../store/calls.js";
import { own } from "../../../util/json.js";
import { HttpRefusal } from "../../gateway/refusal.js";
import { redirect } from "../../gateway/signin/pages.js";
import { page } from "../view/layout.js";
import {
  badge,
  caller,
  empty,
  field,
  type Html,
  hidden,
  note,
  outcomeBadge,
  pager,
  panel,
  said,
  table,
  time,
} from "../view/parts.js";
import { brief, count, duration, nameOf, number, OUTCOMES } from "../view/words.js";
import { type Env, linkTo, operatorIn, type Request, tenantIn, type Visit } from "../visit.js";
import { callPage } from "./record.js";
import { waterfall } from "./waterfall.js";

const PAGE_SIZE = 50;
const MAX_WATERFALL_CALLS = 200;

function positionOf({ before, id = "", until }: Record<string, string>): Position | undefined {
  if (!before && !until) return undefined;
  const started_at = before ? Number(before) : Date.parse(`${until}Z`);
  if (Number.isFinite(started_at)) return { started_at, id: label(id) };
  throw new HttpRefusal(400, "The time in this link cannot be read. Open Calls again.");
}

function filterForm({ actor }: Visit, query: Record<string, string | undefined>): Html {
  const choices = [
    ["", "Any"],
    ["error", "Anything but success"],
    ...Object.entries(OUTCOMES).map(([code, [label]]) => [code, label]),
  ];
  return html`<form class="filters" action="calls" role="search" aria-label="Calls">
    ${field("Tool", "tool", query.tool)}${field("User", "user", query.user)}
    ${actor.tenant === undefined && field("Tenant", "tenant", query.tenant)}
    <label>Outcome<select name="outcome">${choices.map(([code, label]) => html`<option value="${code}" ${code === query.outcome && "selected"}>${label}</option>`)}</select></label>
    <label>Before (UTC)<input type="datetime-local" name="until" value="${query.until}"></label>
    ${field("Call or trace ID", "find")}
    ${query.session && hidden("session", query.session)}
    <button class="primary">Filter</button>${Object.values(query).some(Boolean) && html`<a class="button subtle" href="calls">Clear</a>`}
  </form>`;
}

const callTable = (calls: readonly CallLine[], showsTenant: boolean): Html =>
  table(
    ["Tool", "Outcome", "For", "When", "#Took"],
    calls.map((call) => [
      html`<a href="calls/${call.id}">${brief(call.tool)}</a>`,
      html`${outcomeBadge(call.outcome, call.settled)} ${call.drifted > 0 && badge("Strays from spec")}`,
      `${nameOf(call)}${showsTenant && call.tenant_id ? ` of ${brief(call.tenant_id)}` : ""}`,
      time(call.started_at),
      duration(call.duration_ms),
    ]),
  );

/** The page of whatever has this id. */
async function pageOfId({ services }: Visit, id: string, tenant_id: PageFilter["tenant_id"]): Promise<string> {
  const { db } = await services.store.open();
  const [call] = await callLines(db, [label(id)]);
  if (call && (tenant_id === undefined || call.tenant_id === tenant_id)) return `calls/${call.id}`;
  const { calls } = await pageOfCalls(db, { session_id: id, tenant_id }, undefined, 1);
  return linkTo("waterfall", { [calls.length > 0 ? "session" : "trace"]: id, tenant: tenant_id ?? undefined });
}

async function callList(request: Request) {
  const visit = operatorIn(request);
  const query = request.req.query();
  const [tool, user, find] = [query.tool, query.user, query.find].map((text) => text?.trim() || undefined);
  const tenant_id = tenantIn(request);
  if (find) return redirect(request, visit.home + (await pageOfId(visit, find, tenant_id)));
  const outcome =
    query.outcome === "error" || own(OUTCOMES, query.outcome ?? "") ? (query.outcome as Outcome) : undefined;
  const filter = { tenant_id, tool, user_id: user, session_id: query.session || undefined, outcome };
  const { db } = await visit.services.store.open();
  const { calls, next, isPartial } = await pageOfCalls(db, filter, positionOf(query), PAGE_SIZE);

  const kept = { tool, user, tenant: query.tenant, outcome, session: query.session };
  const nothing = Object.values({ ...kept, until: query.until }).some(Boolean)
    ? empty("No call fits", html`Names must match exactly. Try fewer filters, or <a href="calls">see all calls</a>.`)
    : empty(
        "No call has been made yet",
        html`Every call appears here, whatever made it. To make one, <a href="tools">try a tool</a>.`,
      );
  const body = [
    filterForm(visit, { ...kept, until: query.until }),
    query.session && note("plain", html`Only the conversation <code>${brief(query.session)}</code>.`),
    calls.length > 0
      ? html`<div class="panel">${callTable(calls, visit.actor.tenant === undefined)}</div>`
      : !isPartial && nothing,
    next &&
      isPartial &&
      note(
        "plain",
        html`This is all that fits back to ${time(next.started_at)}. Older calls have not been searched yet.`,
      ),
    pager(
      !!query.before && ["Newest", linkTo("calls", kept)],
      next && [
        isPartial ? "Search further back" : "Older",
        linkTo("calls", { ...kept, before: next.started_at, id: next.id }),
      ],
    ),
  ];
  return page(request, {
    section: "calls",
    title: "Calls",
    lead: "Everything that was asked for, newest first.",
    body,
  });
}

async function waterfallPage(request: Request) {
  const { reach, context } = operatorIn(request);
  const { trace, session } = request.req.query();
  const audit = reach.auditFor(context);
  const filter = { ...(session ? { session_id: session } : { trace_id: trace ?? "" }), tenant_id: tenantIn(request) };
  const found: AuditRecord[] = [];
  for await (const record of audit.records(filter, { last: MAX_WATERFALL_CALLS + 1 })) {
    // A page of large replies must not be held all at once.
    found.push({ ...record, arguments: undefined, final_arguments: undefined, reply: undefined, result: undefined });
  }
  const records = found.slice(-MAX_WATERFALL_CALLS);
  const [first] = records;
  if (!first)
    throw new HttpRefusal(404, "You have no call, trace or conversation with this id. Check that it is whole.");

  // A new turn begins where the user has said something else.
  const turns: AuditRecord[][] = [];
  for (const record of records) {
    const [message, turn] = [record.context.user_message, turns.at(-1)];
    if (turn && (record.parent_id || message === undefined || message === turn[0]?.context.user_message))
      turn.push(record);
    else turns.push([record]);
  }
  const usage = session ? [] : await audit.usage(first.trace_id);
  const tokens = usage.reduce((sum, { input_tokens, output_tokens }) => sum + input_tokens + output_tokens, 0);
  const all = linkTo("calls", { session: first.session_id, tenant: first.tenant_id });
  const body = [
    found.length > records.length &&
      note(
        "warn",
        html`These are its last ${MAX_WATERFALL_CALLS} calls. ${first.session_id && html`<a href="${all}">List them all</a>`}`,
      ),
    turns.map((turn) => turn[0] && panel(time(turn[0].time), [said(turn[0].context.user_message), waterfall(turn)])),
  ];
  const lead = html`${count(records.length, "call")} for ${caller(first)}.${tokens > 0 && ` The model used ${number(tokens)} tokens.`} Open a row for its steps and attempts.`;
  const whole = linkTo("waterfall", { session: first.session_id, tenant: first.tenant_id });
  const aside = !session && first.session_id && html`<a class="button" href="${whole}">The whole conversation</a>`;
  return page(request, { section: "calls", title: session ? "Conversation" : "Trace", lead, aside, body });
}

export const callRoutes = new Hono<Env>()
  .get("/calls", callList)
  .get("/calls/:id", (request) => callPage(request, request.req.param("id"), false))
  .post("/calls/:id", (request) => callPage(request, request.req.param("id"), true))
  .get("/waterfall", waterfallPage);
