import type { Failure, Secrets, Variables } from "../../contract/transport.js";
import { createHttpClient, type HttpClient } from "../../net/client.js";
import type { Received } from "../../net/exchange.js";
import type { Tls } from "../../net/tls.js";
import { NO_SECRETS } from "../secrets.js";

const TIMEOUT_MS = 30_000;
const MAX_REPLY_BYTES = 1024 * 1024;

/** What the OAuth and JWT libraries give to a `fetch` of ours. */
export interface FetchInit {
  method: string;
  headers: Headers | Record<string, string>;
  body?: URLSearchParams;
  signal?: AbortSignal;
}

/** For the small documents of providers and issuers. */
export const createProviderClient = (env: Variables): HttpClient =>
  createHttpClient({ maxReplyBytes: MAX_REPLY_BYTES, env });

/** Sends a library's request through Reach's client, so that proxies and private authorities apply. It follows no redirect. */
export function sendOver(
  http: HttpClient,
  url: string,
  { method, headers, body, signal = AbortSignal.timeout(TIMEOUT_MS) }: FetchInit,
  { tls, secrets = NO_SECRETS }: { tls?: Tls; secrets?: Secrets } = {},
): Promise<Received | Failure> {
  const { origin, pathname, search } = new URL(url);
  const sent = new Map(new Headers(headers));
  sent.delete("user-agent");
  if (body) sent.set("content-type", "application/x-www-form-urlencoded");
  return http.send(
    {
      method,
      origin,
      path: pathname + search,
      headers: sent,
      body: body?.toString(),
      tls,
      redirects: "none",
      isWrite: method === "POST",
    },
    { signal, secrets, headers: {} },
  );
}

/** As `sendOver`, in the shape of `fetch`. */
export function fetchOver(http: HttpClient, tls?: Tls): (url: string, init: FetchInit) => Promise<Response> {
  return async (url, init) => {
    const received = await sendOver(http, url, init, { tls });
    if ("ok" in received) throw new Error(received.message);
    if (received.flaw) throw new Error(received.flaw.message);
    const { status, body, headers } = received;
    const type = String(headers["content-type"] ?? "");
    return new Response(body.length > 0 ? new Uint8Array(body) : null, { status, headers: { "content-type": type } });
  };
}
