import { Hono } from "hono";
import { html } from "hono/html";
import type { Context } from "../../../contract/context.js";
import { describeEvidence } from "../../../contract/evidence.js";
import type { CallResult } from "../../../contract/result.js";
import { accessFor, type ListedTool, listed } from "../../../core/listing.js";
import { roleNames } from "../../../core/policy/access.js";
import { formatJson } from "../../../util/display.js";
import { HttpRefusal } from "../../gateway/refusal.js";
import { page } from "../view/layout.js";
import { type Content, empty, facts, field, json, note, outcomeBadge, pager, panel, table } from "../view/parts.js";
import { brief, count, nameOf, number, summaryOf } from "../view/words.js";
import { type Env, formOf, linkTo, type Request, skipIn, tenantIn } from "../visit.js";
import { APPROVALS, EFFECTS, guardsOf, tokensOf } from "./guards.js";

const PAGE_SIZE = 30;

/** Whose tools are shown: the visitor's, unless they are an operator and have named another caller. */
function callerIn(request: Request) {
  const { context, actor } = request.var.visit;
  const { user = "", roles = "" } = actor.mayOperate ? request.req.query() : {};
  const tenant_id = tenantIn(request) ?? undefined;
  const isOther = Boolean(user.trim() || roles.trim());
  const other = {
    tenant_id,
    app_id: context.app_id,
    user_id: user.trim() || context.user_id,
    roles: roles.split(/[\s,]+/).filter(Boolean),
  };
  const caller: Context = isOther ? other : context;
  const names = roleNames(caller);
  return {
    caller,
    query: { user, roles, tenant: isOther && actor.tenant === undefined ? tenant_id : undefined },
    who: `${nameOf(caller)}, with ${names.length > 0 ? `the ${names.length > 1 ? "roles" : "role"} ${brief(names.join(", "))}` : "no role"}`,
    // Whoever holds the store can name any caller, as with `reach call --context`. Nobody else may borrow rights.
    mayCall: !isOther || actor.holdsStore,
  };
}

async function toolList(request: Request) {
  const { reach, actor, services } = request.var.visit;
  const { caller, query, who } = callerIn(request);
  const q = request.req.query("q")?.trim();
  const skip = skipIn(request);
  const usable = reach.list(caller);
  const found = q ? await reach.search(q, caller, { limit: PAGE_SIZE, producers: false }) : usable;
  const rows = found
    .slice(skip, skip + PAGE_SIZE)
    .map((tool) => [
      html`<a href="${linkTo(`tools/${encodeURIComponent(tool.name)}`, query)}">${tool.name}</a><small>${summaryOf(tool.description)}</small>`,
      EFFECTS[tool.effect],
      APPROVALS[tool.approval],
      number(tokensOf(tool)),
    ]);
  const roles = Object.keys(services.registry.policy.roles ?? {});
  const advice =
    actor.mayOperate && roles.length > 0
      ? `Enter a role above: ${brief(roles.join(", "), 300)}.`
      : "Ask whoever runs Reach for a role.";
  const nothing =
    usable.length > 0
      ? empty("No tool fits", "Try other words for what it should do.")
      : empty("This caller may use no tool", advice);
  const body = [
    html`<form class="filters" action="tools" role="search" aria-label="Tools">
      <label class="wide">Search as a model would<input type="search" name="q" value="${q}" placeholder="What should it do?"></label>
      ${actor.mayOperate && [field("As user", "user", query.user), field("With roles", "roles", query.roles)]}
      ${actor.tenant === undefined && field("Of tenant", "tenant", query.tenant)}
      <button class="primary">Show</button>
    </form>`,
    rows.length > 0
      ? html`<div class="panel">${table(["Tool", "Effect", "Approval", "#Tokens"], rows)}</div>`
      : nothing,
    pager(
      skip > 0 && ["Previous", linkTo("tools", { ...query, skip: Math.max(skip - PAGE_SIZE, 0) })],
      found.length > skip + PAGE_SIZE && ["Next", linkTo("tools", { ...query, skip: skip + PAGE_SIZE })],
    ),
  ];
  return page(request, { section: "tools", title: "Tools", lead: `${count(usable.length, "tool")} for ${who}.`, body });
}

/** The required arguments, each with the spec's example if it has one. */
function exampleFor({ input: { properties = {}, required = [] } }: ListedTool): string {
  const blanks: Readonly<Record<string, unknown>> = { integer: 0, number: 0, boolean: false, array: [], object: {} };
  const entries = required.map((name) => {
    const { examples, enum: choices, default: usual, type } = properties[name] ?? {};
    return [name, examples?.[0] ?? usual ?? choices?.[0] ?? blanks[String(type)] ?? ""];
  });
  return formatJson(Object.fromEntries(entries));
}

function resultOf(result: CallResult, mayOperate: boolean): Content {
  const approval = !result.ok && result.error.approval_id;
  const needsAccount = !result.ok && result.error.code === "auth_required";
  return html`<div role="status"><h3>What a model gets ${outcomeBadge(result.ok ? "ok" : result.error.code)}</h3></div>
    ${approval && note("info", html`Nothing was sent. <a href="approvals/${approval}">Open the request for approval</a>, and run this again once it has its yes.`)}
    ${needsAccount && note("info", html`Nothing was sent. <a href="connections">Connect your account</a> first.`)}
    ${json(result)}${mayOperate && html`<p><a href="calls/${result.call_id}">See the call's record</a></p>`}`;
}

/** With `given`, the tool is first called with those arguments, as a model would call it. */
async function toolPage(request: Request, name: string, given?: string) {
  const { reach, services, actor } = request.var.visit;
  const { caller, query, who, mayCall } = callerIn(request);
  const entry = services.registry.get(name);
  if (!entry || entry.builtin || !accessFor(services, entry, caller).allowed)
    throw new HttpRefusal(404, "This caller has no tool of that name. Open Tools to see those that they have.");
  if (given !== undefined && !mayCall) throw new HttpRefusal(403, "You can try a tool only as yourself.");
  // A host's own hook may say yes to everything, or ask on a terminal that nobody watches.
  const options = { confirm: () => undefined };
  const result =
    given === undefined
      ? undefined
      : await reach.invoke({ tool_name: name, arguments: given, context: caller }, options);

  const tool = listed(entry);
  const about = facts([
    ["Effect", EFFECTS[tool.effect]],
    ["Evidence", describeEvidence(tool.evidence)],
    ["Operation", html`<code>${brief(tool.operation, 300)}</code> at ${tool.api}`],
    ["Token cost", `About ${number(tokensOf(tool))}, each time it is offered`],
  ]);
  const isAtOnce = tool.effect !== "read" && tool.approval === "none";
  const form = html`<form method="post" action="${linkTo(`tools/${encodeURIComponent(name)}`, query)}#try" class="try">
    <label>Arguments, as JSON<textarea name="arguments" rows="6" spellcheck="false" autocapitalize="off">${given ?? exampleFor(tool)}</textarea></label>
    <button class="${isAtOnce ? "danger" : "primary"}">Run</button>
    <small>This is a real call for ${who}.${isAtOnce && " It makes its change at once."}</small>
  </form>`;
  const body = [
    html`<div class="pair">${panel("What it does", about)}${panel("Guards", guardsOf(entry, tool))}</div>`,
    html`<section class="panel" id="try"><h2>Try it</h2>${mayCall ? form : html`<p class="quiet">You can try a tool only as yourself.</p>`}
      ${result && resultOf(result, actor.mayOperate)}</section>`,
    panel("Its input, as a model is given it", json(tool.input)),
  ];
  return page(request, { section: "tools", title: name, lead: brief(tool.description, 2000), body });
}

export const toolRoutes = new Hono<Env>()
  .get("/tools", toolList)
  .get("/tools/:name", (request) => toolPage(request, request.req.param("name")))
  .post("/tools/:name", async (request) =>
    toolPage(request, request.req.param("name"), (await formOf(request)).get("arguments") ?? ""),
  );
