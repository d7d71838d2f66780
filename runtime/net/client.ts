import type { SecureContext } from "node:tls";
import type { Agent } from "undici";
import { inDoubt, notApplied } from "../contract/failures.js";
import type { Api } from "../contract/index.js";
import type { Attempt, Failure, TransportOptions } from "../contract/transport.js";
import { scrubError } from "../util/scrub.js";
import { INTERNAL_ADDRESS, isInternalLiteral, isPublic, lookupPublic } from "./addresses.js";
import { exchange, type Hop, type Received } from "./exchange.js";
import { failureOf } from "./failure.js";
import { essenceOf, headerOf } from "./headers.js";
import { withQuery } from "./query.js";
import { isRedirect, nextHop } from "./redirect.js";
import { readTls, type Tls } from "./tls.js";

const MAX_REDIRECTS = 5;

export interface Outgoing extends Hop {
  tls?: Tls;
  /** A redirect may lead to these even where they are internal. */
  origins?: readonly string[];
  /** A `write` follows only the redirects that can neither lose nor repeat it. */
  redirects: "read" | "write" | "none";
}

type Sending = Pick<Attempt, "signal" | "secrets" | "headers">;

/** The sending half of every protocol that travels over HTTP. */
export interface HttpClient {
  /** Reads an API's `tls` files, once. Throws a Refusal. */
  loadTls(api: Api): Tls | undefined;
  /** Adds the attempt's headers and credentials, sends, and follows redirects. A reply of any status is `Received`. */
  send(outgoing: Outgoing, attempt: Sending): Promise<Received | Failure>;
  close(): Promise<void>;
}

export function createHttpClient({ maxReplyBytes }: TransportOptions): HttpClient {
  const pools = new Map<SecureContext | undefined, Promise<Agent>>();
  const publicPools: typeof pools = new Map();
  const tlsByApi = new WeakMap<Api, Tls>();

  async function sendHop(hop: Hop, signal: AbortSignal, secureContext?: SecureContext, publicOnly = false) {
    const among = publicOnly ? publicPools : pools;
    let pool = among.get(secureContext);
    if (!pool) {
      const connect = { secureContext, lookup: publicOnly ? lookupPublic : undefined };
      // The attempt's signal is the only time limit on a reply.
      const options = { headersTimeout: 0, bodyTimeout: 0, maxHeaderSize: 65_536, connect };
      pool = import("undici").then(({ Agent }) => new Agent(options));
      among.set(secureContext, pool);
    }
    return exchange(await pool, hop, signal, maxReplyBytes);
  }

  /** An API on the internet may not use a redirect to have us read from our own network. */
  async function sendForeign(hop: Hop, signal: AbortSignal, outgoing: Outgoing): Promise<Received | Failure> {
    const publicOnly = !outgoing.origins?.includes(hop.origin) && (await isPublic(outgoing.origin));
    if (!publicOnly || !isInternalLiteral(hop.origin)) {
      const reply = await sendHop(hop, signal, outgoing.tls?.foreign, publicOnly);
      if (reply.status !== INTERNAL_ADDRESS) return reply;
    }
    const message = `The redirect to ${hop.origin} was not followed, because it leads from a public address to an internal one.`;
    return notApplied(INTERNAL_ADDRESS, message);
  }

  async function follow(outgoing: Outgoing, attempt: Sending): Promise<Received | Failure> {
    const { signal, secrets } = attempt;
    let hop = authorize(outgoing, attempt);
    let foreign = false;
    // After a 303 the write lies behind us, and what follows only fetches its result.
    let written = false;
    for (let count = 0; ; count++) {
      let reply = await (foreign ? sendForeign(hop, signal, outgoing) : sendHop(hop, signal, outgoing.tls?.own));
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

    async close() {
      const open = [...pools.values(), ...publicPools.values()];
      pools.clear();
      publicPools.clear();
      await Promise.all(open.map(async (pool) => (await pool).destroy()));
    },
  };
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
