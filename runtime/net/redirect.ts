import { unescape as percentDecode } from "node:querystring";
import type { Failure, Secrets } from "../contract/transport.js";
import { own } from "../util/json.js";
import { scrub } from "../util/scrub.js";
import type { Hop, Received } from "./exchange.js";
import { headerOf } from "./headers.js";
import { withoutQuery, withQuery } from "./query.js";

const REDIRECTS = new Set([301, 302, 303, 307, 308]);

/** All that another origin is told. Any other header may be a key under a name that we don't know. */
const PUBLIC_HEADERS = new Set(["accept", "accept-encoding", "range"]);

export const isRedirect = ({ status, headers }: Received): boolean =>
  REDIRECTS.has(status) && headers.location !== undefined;

interface Journey {
  /** The request is a write that has not been made yet. */
  writing: boolean;
  /** An earlier redirect has left the API's origin. Credentials stay off even if a later one returns. */
  foreign: boolean;
  last: boolean;
  secrets: Secrets;
}

/** The request that a redirect asks for, or why it is not made. */
export function nextHop(hop: Hop, { status, headers }: Received, journey: Journey): Hop | Failure {
  const { writing, secrets } = journey;
  const location = Buffer.from(headerOf(headers, "location") ?? "", "latin1").toString();
  const from = hop.origin + hop.path;
  const url = URL.canParse(location, from) ? new URL(location, from) : undefined;
  const stop = (reason: string): Failure => ({
    ok: false,
    status: String(status),
    // The query is left out: it may be a signature.
    message: `HTTP ${status}: the redirect${url?.host ? ` to ${url.origin}${url.pathname}` : ""} was not followed, because ${reason}.`,
    // Servers send a 302 or a 303 both instead of acting and after it.
    applied: status === 302 || status === 303 ? "maybe" : "no",
    transient: false,
  });

  if (!url || !/^https?:$/.test(url.protocol)) return stop("it names no HTTP URL");
  if (journey.last) return stop("there were too many");
  if (url.protocol === "http:" && hop.origin.startsWith("https:")) return stop("it leaves HTTPS");
  if (writing && status < 303) return stop("a write could be lost or made twice");

  const next = { ...hop, origin: url.origin, path: url.pathname + url.search, headers: new Map(hop.headers) };
  if (status === 303) {
    next.method = hop.method === "HEAD" ? "HEAD" : "GET";
    next.body = undefined;
    for (const name of hop.headers.keys()) if (/^content-|idempotency/.test(name)) next.headers.delete(name);
  }
  if (url.origin === hop.origin) return journey.foreign ? next : { ...next, path: withQuery(next.path, secrets.query) };

  if (next.body !== undefined || (writing && status !== 303)) {
    return stop("a write or a request body never goes to another origin");
  }
  next.path = withoutQuery(next.path, (name, value) => own(secrets.query, name) === value);
  const visible = `${url.host} ${next.path} ${percentDecode(next.path)}`;
  if (scrub(visible, secrets) !== visible) return stop("it would take a credential to another origin");
  for (const name of hop.headers.keys()) if (!PUBLIC_HEADERS.has(name)) next.headers.delete(name);
  next.headers.set("user-agent", "reach-gen");
  return next;
}
