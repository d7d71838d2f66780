import type { Context as Exchange } from "hono";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import type { Context } from "../../../contract/context.js";
import { roleNames } from "../../../core/policy/access.js";
import { icon } from "../assets/icons.js";
import { FLASH_COOKIE, type Flash, POLL_HEADER, type Request, type Visit } from "../visit.js";
import type { Content, Html } from "./parts.js";
import { brief, nameOf } from "./words.js";

const SECTIONS = [
  { path: "inbox", name: "Inbox" },
  { path: "doubts", name: "In doubt", isForOperators: true },
  { path: "calls", name: "Calls", isForOperators: true },
  { path: "overview", name: "Overview", isForOperators: true },
  { path: "tools", name: "Tools" },
  { path: "connections", name: "Connections" },
] as const;

export interface Page {
  section?: (typeof SECTIONS)[number]["path"];
  title: string;
  /** How many items wait, for the browser's tab. */
  tally?: string;
  /** Under the title. */
  lead?: Content;
  /** Beside the title. */
  aside?: Content;
  body: Content;
  status?: ContentfulStatusCode;
}

const document = (home: string, title: string, body: Html): Html => html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>${title} · Reach</title>
<base href="${new URL(home).pathname}">
<link rel="stylesheet" href="style.css">
<link rel="icon" href="icon.svg">
<script type="module" src="script.js"></script>
</head>
<body>${body}</body>
</html>`;

const BRAND = html`<a class="brand" href="inbox"><img src="icon.svg" alt="" width="24" height="24">Reach</a>`;

export async function page(request: Request, { section, title, tally, lead, aside, body, status = 200 }: Page) {
  const { visit } = request.var;
  const { sessions, home, actor } = visit;
  const flash = request.req.header(POLL_HEADER) ? undefined : await sessions.cookies.get<Flash>(request, FLASH_COOKIE);
  if (flash) sessions.cookies.delete(request, FLASH_COOKIE);
  const links = SECTIONS.filter((each) => actor.mayOperate || !("isForOperators" in each)).map(
    ({ path, name }) =>
      html`<a href="${path}" aria-current="${path === section ? "page" : "false"}">${icon(path)}${name}</a>`,
  );
  const { pathname, search } = new URL(request.req.url);
  const content = html`<header class="side">
      <a class="skip" href="${sessions.base}${pathname}${search}#main">Skip to the content</a>
      ${BRAND}
      <nav aria-label="Sections">${links}</nav>
      ${account(visit, (await sessions.people?.(request)) ?? [])}
    </header>
    <main id="main" tabindex="-1">
      <div class="heading"><div><h1>${title}</h1>${lead && html`<p class="lead">${lead}</p>`}</div>${aside}</div>
      ${flash && html`<p class="note ${flash.tone}" role="${flash.tone === "bad" ? "alert" : "status"}">${flash.text}</p>`}
      ${body}
    </main>`;
  return request.html(document(home, tally ? `(${tally}) ${title}` : title, content), status);
}

const rolesOf = (context: Context): string => brief(roleNames(context).join(", "));

function account({ context, actor }: Visit, people: readonly Context[]): Html {
  const tenant = actor.tenant === undefined ? "All tenants" : actor.tenant && brief(actor.tenant);
  const other = (person: Context, at: number) =>
    person !== context &&
    html`<button name="person" value="${at}">Switch to ${nameOf(person)} <small>${rolesOf(person)}</small></button>`;
  return html`<details class="account">
    <summary><b>${nameOf(actor.name)}</b><small>${[rolesOf(context), tenant].filter(Boolean).join(" · ")}</small></summary>
    <div class="menu">
      ${people.length > 1 && html`<form method="post" action="switch">${people.map(other)}</form>`}
      <form method="post" action="signout"><button>Sign out</button></form>
    </div>
  </details>`;
}

export interface Message {
  status: ContentfulStatusCode;
  title: string;
  text: string;
  /** The text of a link to the inbox, where that would help. */
  action?: string;
}

/** A page that says one thing. It needs neither a visitor nor the store. */
export function messagePage(exchange: Exchange, home: string, { status, title, text, action }: Message) {
  const body = html`<main class="message">${BRAND}<h1>${title}</h1><p>${text}</p>${action && html`<a class="button" href="inbox">${action}</a>`}</main>`;
  return exchange.html(document(home, title, body), status);
}
