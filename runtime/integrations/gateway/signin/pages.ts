import { type Context as Exchange, Hono } from "hono";
import { html } from "hono/html";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { HttpRefusal } from "../refusal.js";

/** These pages' own addresses hold codes, which no cache or other site may get. */
const HEADERS = {
  "cache-control": "no-store",
  "content-security-policy": "default-src 'none'; frame-ancestors 'none'",
  "referrer-policy": "no-referrer",
};

/** A page that says one thing. */
export function notice(exchange: Exchange, status: ContentfulStatusCode, title: string, text: string) {
  const page = html`<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<meta name="color-scheme" content="light dark">
<title>${title} - Reach</title>
<main><h1>${title}</h1><p>${text}</p></main>
</html>`;
  return exchange.html(page, status, HEADERS);
}

export function redirect(exchange: Exchange, url: string): Response {
  return exchange.body(null, 303, { ...HEADERS, location: url });
}

/** Routes for a browser, where a refusal is shown as a page with this title. */
export function browserRoutes(title: string): Hono {
  return new Hono().onError((error, exchange) => {
    if (!(error instanceof HttpRefusal)) throw error;
    return notice(exchange, error.status === 401 ? 403 : error.status, title, error.message);
  });
}
