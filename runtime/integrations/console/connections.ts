import { Hono } from "hono";
import { html } from "hono/html";
import type { Connection } from "../../auth/connections/index.js";
import { redirectUriOf, refusalOfConnection } from "../gateway/signin/connect-routes.js";
import { redirect } from "../gateway/signin/pages.js";
import { page } from "./view/layout.js";
import { badge, empty, type Html, hidden, time } from "./view/parts.js";
import { brief, labelOf } from "./view/words.js";
import { type Env, formOf, goTo } from "./visit.js";

const STATES = {
  none: badge("Not connected"),
  connected: badge("Connected", "good"),
  expired: badge("Expired", "warn"),
};

function connectionCard({ api, state, scopes, connected_at }: Connection): Html {
  const form = (action: string, button: Html) =>
    html`<form method="post" action="connections/${action}">${hidden("api", api)}${button}</form>`;
  const about = connected_at
    ? html`Connected ${time(connected_at)}${scopes.length > 0 && `, with access to ${brief(scopes.join(", "), 500)}`}.`
    : "Tools that need your own account there cannot run until you connect it.";
  return html`<article class="card">
    <header><h2>${labelOf(api)}</h2><span class="state">${STATES[state]}</span></header>
    <p class="quiet">${about}</p>
    <div class="actions">
      ${state !== "connected" && form("begin", html`<button class="primary">${state === "none" ? "Connect" : "Connect again"}</button>`)}
      ${state !== "none" && form("remove", html`<button>Disconnect</button>`)}
    </div>
  </article>`;
}

export const connectionRoutes = new Hono<Env>()
  .get("/connections", async (request) => {
    const { reach, context } = request.var.visit;
    const connections = await reach.connections.list(context);
    const body =
      connections.length > 0
        ? html`<div class="cards">${connections.map(connectionCard)}</div>`
        : empty(
            "There is nothing to connect",
            "None of these services asks for your own account. One that does appears here.",
          );
    const lead = "Your own accounts, which a model uses when it acts for you.";
    return page(request, { section: "connections", title: "Connections", lead, body });
  })
  .post("/connections/begin", async (request) => {
    const { reach, context, sessions, home } = request.var.visit;
    const api = (await formOf(request)).get("api") ?? "";
    const redirectUri = redirectUriOf(sessions.base, api);
    const provider = await reach.connections.begin(api, context, { redirectUri }).catch(refusalOfConnection);
    await sessions.beforeConnect?.(request, `${home}connections`);
    return redirect(request, provider);
  })
  .post("/connections/remove", async (request) => {
    const { reach, context } = request.var.visit;
    const api = (await formOf(request)).get("api") ?? "";
    const { removed, revoked } = await reach.connections.remove(api, context).catch(refusalOfConnection);
    const rest = revoked
      ? ""
      : " The service did not confirm that it has ended the access, so remove this app in its settings too.";
    const text = removed ? `Disconnected.${rest}` : "This account was not connected.";
    return goTo(request, "connections", { tone: removed ? "good" : "bad", text });
  });
