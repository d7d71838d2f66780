import { NO_SECRETS } from "../auth/secrets.js";
import type { Failure, Secrets, Variables } from "../contract/transport.js";
import { createHttpClient } from "../net/client.js";
import { decodeBody } from "../net/decode.js";
import { failureOf } from "../net/failure.js";
import { isRecord } from "../util/json.js";
import { scrub } from "../util/scrub.js";
import { pause, withDeadline } from "../util/signals.js";

const DEFAULT_TIMEOUT_MS = 120_000;
const MAX_RESPONSE_BYTES = 16 * 2 ** 20;
const MAX_RETRY_AFTER_MS = 30_000;
const ATTEMPTS = 3;

export interface EndpointOptions {
  /** The endpoint's base URL, such as `http://127.0.0.1:11434/v1`. There is no default. */
  endpoint: string;
  /** Sent as a bearer token. */
  apiKey?: string;
  /** Their values are kept out of errors, as the key is. */
  headers?: Readonly<Record<string, string>>;
  /** For each attempt. Default two minutes. */
  timeoutMs?: number;
  /** The first pause between attempts. Default one second. */
  retryDelayMs?: number;
  /** Where the proxy settings are read. Default `process.env`. */
  env?: Variables;
}

interface Route {
  path: string;
  /** The list that a sound reply has. */
  list: string;
  /** What a sound reply is called. */
  noun: string;
}

/** One route of an OpenAI-compatible endpoint. It follows no redirect. */
export function modelEndpoint(options: EndpointOptions, { path, list, noun }: Route) {
  const { timeoutMs = DEFAULT_TIMEOUT_MS, retryDelayMs = 1000 } = options;
  const url = routeUrl(options.endpoint, path);
  const key = options.apiKey?.trim();
  const secrets: Secrets = {
    ...NO_SECRETS,
    headers: { ...(key && { authorization: `Bearer ${key}` }), ...options.headers },
    values: [key ?? [], Object.values(options.headers ?? {})].flat(),
  };
  const client = createHttpClient({ maxReplyBytes: MAX_RESPONSE_BYTES, env: options.env });

  async function attempt(body: string, signal: AbortSignal): Promise<{ ok: true; response: unknown } | Failure> {
    const headers = new Map([["content-type", "application/json"]]);
    const hop = { method: "POST", origin: url.origin, path: url.pathname + url.search, headers, body };
    const reply = await client.send({ ...hop, redirects: "none" }, { signal, secrets, headers: {} });
    if ("ok" in reply) return reply;
    const { data } = decodeBody(reply);
    const isSound = reply.status < 300 && !reply.flaw && isRecord(data) && Array.isArray(data[list]);
    if (isSound) return { ok: true, response: scrub(data, { values: key ? [key] : [] }) };
    const failure = failureOf(reply, secrets);
    if (reply.status >= 300 || reply.flaw) return failure;
    return { ...failure, message: `Its reply is no ${noun}. ${failure.message}` };
  }

  async function post(body: string, signal?: AbortSignal): Promise<unknown> {
    const started = Date.now();
    for (let made = 1; ; made++) {
      const reply = await withDeadline(timeoutMs, signal, (over) => attempt(body, over));
      signal?.throwIfAborted();
      if (reply.ok) return reply.response;
      // A local server answers 503 until it has read its model, which takes longer than three attempts do.
      if (reply.transient && /\bloading\b/i.test(reply.message) && Date.now() - started < timeoutMs) {
        made--;
        await pause(retryDelayMs, signal);
        continue;
      }
      const { kind, transient, retryAfterMs = 0 } = reply;
      const message = kind === "timeout" ? `It did not answer within ${timeoutMs} ms.` : reply.message;
      if (kind === "timeout" || !transient || made === ATTEMPTS || retryAfterMs > MAX_RETRY_AFTER_MS) {
        throw new Error(`The model at ${url.origin} failed. ${message}`);
      }
      await pause(Math.max(retryAfterMs, retryDelayMs * 3 ** (made - 1)), signal);
    }
  }
  return { post, close: () => client.close() };
}

/** Messages never quote the URL: it may hold a key. */
function routeUrl(endpoint: string, path: string): URL {
  const url = URL.canParse(endpoint) ? new URL(endpoint) : undefined;
  if (!url || !/^https?:$/.test(url.protocol) || url.username || url.password) {
    throw new TypeError("The model's endpoint must be an http:// or https:// URL, with no user name or password.");
  }
  const base = url.pathname.replace(/\/$/, "");
  url.pathname = base.endsWith(path) ? base : base + path;
  return url;
}
