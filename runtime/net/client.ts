import { inDoubt, notApplied } from "../contract/failures.js";
import type { Api } from "../contract/index.js";
import type { Attempt, Failure, TransportOptions } from "../contract/transport.js";
import { scrubError } from "../util/scrub.js";
import { INTERNAL_ADDRESS, isInternalLiteral, isPublic, resolvesInternally } from "./addresses.js";
import { Connections, type Route } from "./connections.js";
import { notConnected } from "./errors.js";
import { exchange, type Hop, type Reading, type Received } from "./exchange.js";
import { failureOf } from "./failure.js";
import { essenceOf, headerOf } from "./headers.js";
import { type HttpProxy, ProxyError, proxyChooser } from "./proxy.js";
import { withQuery } from "./query.js";
import { isRedirect, nextHop } from "./redirect.js";
import { readTls, type Tls } from "./tls.js";
import { refusalBy } from "./tunnel.js";

const MAX_REDIRECTS = 5;

export interface Outgoing extends Hop {
  tls?: Tls;
  /** A redirect may lead to these even where they are internal. */
  origins?: readonly string[];
  /** A `write` follows only the redirects that can neither lose nor repeat it. */
  redirects: "read" | "write" | "none";
  /**
   * It gets a new connection. A server may close an idle one at any moment, and a request that is lost that way cannot
   * be told from one that was applied.
   */
  isWrite?: boolean;
}

type Sending = Pick<Attempt, "secrets" | "headers"> & Reading;

/** The sending half of every protocol that travels over HTTP. */
export interface HttpClient {
  /** Reads an API's `tls` files, once. Throws a Refusal. */
  loadTls(api: Api): Tls | undefined;
  /** Adds the attempt's headers and credentials, sends, and follows redirects. A reply of any status is `Received`. */
  send(outgoing: Outgoing, attempt: Sending): Promise<Received | Failure>;
  close(): Promise<void>;
}

export function createHttpClient({ maxReplyBytes, env }: TransportOptions): HttpClient {
  const connections = new Connections();
  const proxyFor = proxyChooser(env);
  const tlsByApi = new WeakMap<Api, Tls>();

  /** `foreign` is for a hop that has left the API's origin. Throws a ProxyError. */
  function routeOf(hop: Hop, { tls, isWrite = false }: Outgoing, foreign: boolean, publicOnly: boolean): Route {
    const secureContext = foreign ? tls?.foreign : tls?.own;
    return { secureContext, proxy: proxyFor(hop.origin), proxyTrust: tls?.foreign, publicOnly, singleUse: isWrite };
  }

  async function sendHop(hop: Hop, route: Route, reading: Reading): Promise<Received | Failure> {
    const pool = await connections.pool(route);
    const { proxy } = route;
    if (!proxy || hop.origin.startsWith("https:")) return exchange(pool, hop, reading, maxReplyBytes);
    return fromProxy(await exchange(pool, toProxy(hop, proxy), reading, maxReplyBytes), proxy, hop.origin);
  }

  /** An API on the internet may not use a redirect to have us read from our own network. */
  async function sendForeign(hop: Hop, outgoing: Outgoing, reading: Reading): Promise<Received | Failure> {
    const publicOnly = !outgoing.origins?.includes(hop.origin) && (await isPublic(outgoing.origin));
    const route = routeOf(hop, outgoing, true, publicOnly);
    if (!publicOnly || !(route.proxy ? await resolvesInternally(hop.origin) : isInternalLiteral(hop.origin))) {
      const reply = await sendHop(hop, route, reading);
      if (reply.status !== INTERNAL_ADDRESS) return reply;
    }
    const message = `The redirect to ${hop.origin} was not followed, because it leads from a public address to an internal one.`;
    return notApplied(INTERNAL_ADDRESS, message);
  }

  async function sendNext(hop: Hop, outgoing: Outgoing, foreign: boolean, reading: Reading) {
    try {
      return await (foreign
        ? sendForeign(hop, outgoing, reading)
        : sendHop(hop, routeOf(hop, outgoing, false, false), reading));
    } catch (error) {
      if (error instanceof ProxyError) return notConnected(error, hop.origin);
      throw error;
    }
  }

  async function follow(outgoing: Outgoing, attempt: Sending): Promise<Received | Failure> {
    const { secrets } = attempt;
    let hop = authorize(outgoing, attempt);
    let foreign = false;
    // After a 303 the write lies behind us, and what follows only fetches its result.
    let written = false;
    for (let count = 0; ; count++) {
      const sent = secrets.sign && !foreign ? secrets.sign(hop) : hop;
      let reply = await sendNext(sent, outgoing, foreign, written ? { ...attempt, mayBegin: undefined } : attempt);
      if (!("ok" in reply) && outgoing.redirects !== "none" && isRedirect(reply)) {
        const writing: boolean = outgoing.redirects === "write" && !written;
        written ||= writing && reply.status === 303;
        const next = nextHop(hop, reply, { writing, secrets, foreign, last: count === MAX_REDIRECTS });
        if (!("ok" in next)) {
          foreign ||= next.origin !== outgoing.origin;
          hop = next;
          continue;
        }
        reply = next;
      }
      if (written) return resultOfWrite(reply, attempt);
      if (!foreign || "ok" in reply || reply.status < 400) return reply;
      const { unauthenticated: _, ...failure } = failureOf(reply, secrets);
      return { ...failure, message: `Redirected to ${hop.origin}, which gets no credentials. ${failure.message}` };
    }
  }

  return {
    loadTls(api) {
      if (api.tls && !tlsByApi.has(api)) tlsByApi.set(api, readTls(api));
      return tlsByApi.get(api);
    },

    async send(outgoing, attempt) {
      const reply = await follow(outgoing, attempt);
      return "ok" in reply ? { ...reply, message: scrubError(reply.message, attempt.secrets) } : reply;
    },

    close: () => connections.close(),
  };
}

/** A plain HTTP request, as a proxy takes it. */
function toProxy(hop: Hop, { authorization }: HttpProxy): Hop {
  const headers = authorization ? new Map(hop.headers).set("proxy-authorization", authorization) : hop.headers;
  return { ...hop, path: hop.origin + hop.path, headers };
}

function fromProxy(reply: Received | Failure, proxy: HttpProxy, origin: string): Received | Failure {
  if ("ok" in reply || reply.status < 400) return reply;
  if (reply.status === 407) return notConnected(refusalBy(proxy, origin, 407), origin);
  // A proxy's error page may quote the request that it got.
  return { ...reply, body: Buffer.from(scrubError(reply.body.toString("latin1"), proxy.secrets), "latin1") };
}

function authorize(outgoing: Outgoing, { secrets, headers: added }: Sending): Hop {
  const headers = new Map(outgoing.headers);
  if (!headers.has("user-agent")) headers.set("user-agent", "reach-gen");
  // A range of a compressed body cannot be decompressed.
  if (!headers.has("accept-encoding") && !headers.has("range")) headers.set("accept-encoding", "gzip, br");
  for (const source of [added, secrets.headers]) {
    for (const [name, value] of Object.entries(source)) headers.set(name.toLowerCase(), value);
  }
  for (const [name, value] of Object.entries(secrets.cookies)) {
    const others = (headers.get("cookie")?.split(/; */) ?? []).filter((cookie) => !cookie.startsWith(`${name}=`));
    headers.set("cookie", [...others, `${name}=${value}`].join("; "));
  }
  const { method, origin, body } = outgoing;
  return { method, origin, path: withQuery(outgoing.path, secrets.query), headers, body };
}

/** Sign-in pages are also reached by a 303, so only a result that is no web page shows that the write was made. */
function resultOfWrite(reply: Received | Failure, { secrets }: Sending): Received | Failure {
  let reason = "It is a web page, perhaps for signing in.";
  if ("ok" in reply) reason = reply.message;
  else if (reply.status >= 300) reason = failureOf(reply, secrets).message;
  else if (essenceOf(headerOf(reply.headers, "content-type") ?? "") !== "text/html") return reply;
  const message = `The upstream took the request and pointed to a result (303) that could not be read. ${reason}`;
  return inDoubt("303", message);
}
