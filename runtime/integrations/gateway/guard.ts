import { isIP } from "node:net";
import { type Context as Exchange, Hono, type MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import type { Context } from "../../contract/context.js";
import type { Variables } from "../../contract/transport.js";
import type { Reach } from "../../reach.js";
import { StoreError } from "../../store/database.js";
import { parseJson } from "../../util/lossless.js";
import { clip, messageOf } from "../../util/text.js";
import { traceIn } from "../../util/trace-context.js";
import type { AuthOptions } from "./auth-options.js";
import { readBody } from "./body.js";
import { contextFor, type Principal } from "./caller.js";
import { createAuthentication } from "./credentials.js";
import { defaultLogger, type Log, neverFailing } from "./log.js";
import { HttpRefusal } from "./refusal.js";
import { browserSignIn } from "./signin/browser.js";
import { signedInConnectRoutes, withConnectPage } from "./signin/connect-signed-in.js";
import { challengeOf, METADATA_PATH, Resource } from "./signin/resource.js";

/** The rules of every integration that listens on a network. */
export interface GuardOptions {
  auth: AuthOptions;
  /** Where clients reach this server, such as `https://reach.example`. With `auth.jwt` they can then find its issuer. */
  publicUrl?: string;
  /** The names by which clients reach this server, beside `localhost` and IP addresses. */
  allowedHosts?: readonly string[];
  /** The origins of the web pages that may call, such as `https://app.example`. */
  allowedOrigins?: readonly string[];
  /** Default 4 MiB. */
  maxBodyBytes?: number;
  /** Default: JSON lines on stderr. */
  logger?: Log;
  /** Where the variables named in `auth` are read. Default `process.env`. */
  env?: Variables;
}

/** What a request carries from one handler to the next. */
export interface Guarded {
  Variables: {
    principal: Principal;
    body: Uint8Array;
    /** What the request's log line says, beside its route and status. */
    noted: Record<string, string | undefined>;
  };
}

/** Told of each answered request. `route` is a pattern, never the path that was sent. */
type Observer = (route: string, status: number, seconds: number) => void;

interface Endpoint {
  /** Where under the public URL the protected resource is. */
  path?: string;
  observe?: Observer;
}

const DEFAULT_MAX_BODY_BYTES = 4 * 2 ** 20;

/** An app that logs, checks Host and Origin, and has `/health`. `admit` checks the credential and reads the body, and goes before a route. */
export function guardedApp(reach: Reach, options: GuardOptions, { path = "", observe }: Endpoint = {}) {
  const { maxBodyBytes: maxSize = DEFAULT_MAX_BODY_BYTES } = options;
  const logger = neverFailing(options.logger ?? defaultLogger());
  if (!Number.isInteger(maxSize) || maxSize < 1) throw new TypeError("The body limit must be a whole number of bytes.");
  const env = options.env ?? process.env;
  const resource = options.publicUrl === undefined ? undefined : new Resource(options.publicUrl, path);
  const { authenticate, issuer } = createAuthentication(options.auth, env, resource);
  const hosts = new Set([
    "localhost",
    ...(resource ? [new URL(resource.base).hostname] : []),
    ...(options.allowedHosts ?? []).map((host) => webUrl(`http://${host}`, host).hostname),
  ]);
  const origins = (options.allowedOrigins ?? []).map((origin) => webUrl(origin).origin);
  // Behind a proxy that rewrites Host, this server's own forms come from its public URL.
  const formOrigins = resource ? [...origins, new URL(resource.base).origin] : origins;
  const app = new Hono<Guarded>();

  app.use(async (exchange, next) => {
    const started = performance.now();
    exchange.set("noted", {});
    await next();
    const ms = performance.now() - started;
    const { method, matchedRoutes } = exchange.req;
    const route = matchedRoutes.findLast(({ path }) => path !== "/*")?.path ?? "unmatched";
    const { status } = exchange.res;
    observe?.(route, status, ms / 1000);
    logger.info({ method, route, status, ms: Math.round(ms), ...exchange.var.noted }, "request");
  });
  app.use((exchange, next) => {
    checkAddress(exchange.req.raw, hosts, formOrigins);
    return next();
  });
  if (origins.length > 0) app.use(cors({ origin: origins, exposeHeaders: ["mcp-session-id", "www-authenticate"] }));

  app.get("/health", async (exchange) => {
    await reach.ping();
    return exchange.json({ ok: true });
  });
  if (resource && issuer)
    app.get(`${METADATA_PATH}/*`, (exchange) => exchange.json(resource.metadata(issuer.settings)));
  const signIn = issuer && browserSignIn(reach, issuer, resource, env);
  if (signIn) app.route("/", signIn.routes).route("/", signedInConnectRoutes(reach, signIn));
  app.notFound(() => {
    throw new HttpRefusal(404, "There is no such route.");
  });
  app.onError((error, exchange) => {
    if (!(error instanceof HttpRefusal)) logger.error({ fault: messageOf(error) }, "request failed");
    const refusal = refusalOf(error);
    const hadToken = exchange.req.header("authorization") !== undefined;
    exchange.header("www-authenticate", challengeOf(refusal, hadToken, issuer && resource?.metadataUrl));
    return exchange.json(refusal.body, refusal.status);
  });

  const admit: MiddlewareHandler<Guarded> = async (exchange, next) => {
    const principal = await authenticate(exchange.req.raw.headers);
    exchange.set("principal", signIn ? withConnectPage(reach, signIn, principal) : principal);
    exchange.header("cache-control", "no-store");
    exchange.set("body", await readBody(exchange.req.raw, maxSize));
    return next();
  };
  return { app, admit, logger, signIn };
}

function refusalOf(error: Error): HttpRefusal {
  if (error instanceof HttpRefusal) return error;
  if (error instanceof StoreError) return new HttpRefusal(503, "The store cannot be used. The log says why.");
  return new HttpRefusal(500, "The request failed inside Reach. The log says why.");
}

function webUrl(url: string, given = url): URL {
  const parsed = URL.parse(url);
  if (parsed && /^https?:$/.test(parsed.protocol) && parsed.pathname === "/" && !url.includes("*")) return parsed;
  throw new TypeError(
    `${given} cannot be allowed. Write a host as reach.example, and an origin as https://app.example.`,
  );
}

/** A web page can point a name of its own at this server, but not an address. */
function checkAddress({ url, headers }: Request, hosts: ReadonlySet<string>, origins: readonly string[]): void {
  const { host, hostname = "" } = URL.parse(`http://${headers.get("host") ?? new URL(url).host}`) ?? {};
  if (!hosts.has(hostname) && !isIP(hostname.replace(/^\[|\]$/g, ""))) {
    throw new HttpRefusal(
      403,
      `The host ${clip(hostname, 100)} is not allowed. Its operator can add it with --allow-host.`,
    );
  }
  const origin = headers.get("origin");
  if (origin !== null && !origins.includes(origin) && URL.parse(origin)?.host !== host) {
    throw new HttpRefusal(403, "This origin is not allowed. Its operator can add it with --allow-origin.");
  }
}

function jsonOf(bytes: Uint8Array, what: string): unknown {
  try {
    return parseJson(new TextDecoder("utf-8", { fatal: true }).decode(bytes), "bigint");
  } catch {
    throw new HttpRefusal(400, `${what} is not JSON in UTF-8.`);
  }
}

/** The JSON body, if there is one, with every digit of its integers. */
export function bodyOf(exchange: Exchange<Guarded>): unknown {
  const bytes = exchange.get("body");
  return bytes.byteLength === 0 ? undefined : jsonOf(bytes, "The body");
}

/** Who calls: by the credential, then the `X-Reach-Context` header, then what else the request claims. */
export function callerOf(exchange: Exchange<Guarded>, ...claims: readonly unknown[]): Context {
  const header = exchange.req.header("x-reach-context");
  const claimed = header === undefined ? undefined : jsonOf(Buffer.from(header, "latin1"), "X-Reach-Context");
  const context = contextFor(exchange.var.principal, claimed, ...claims);
  Object.assign(exchange.var.noted, { tenant_id: context.tenant_id, app_id: context.app_id, user_id: context.user_id });
  const [traceparent, tracestate] = [exchange.req.header("traceparent"), exchange.req.header("tracestate")];
  return context.traceparent === undefined ? { ...context, ...traceIn({ traceparent, tracestate }) } : context;
}
