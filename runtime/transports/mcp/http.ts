import { StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Api } from "../../contract/index.js";
import type { Secrets } from "../../contract/transport.js";
import type { HttpClient } from "../../net/client.js";
import type { Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { essenceOf, fixedHeadersOf, headerOf } from "../../net/headers.js";
import { withBareBigints, withQuotedBigints } from "./bigints.js";
import { type Wire, WireFailure } from "./wire.js";

/** The status of a failure after which a new session may succeed. */
export const SESSION_LOST = "SESSION_LOST";

/** The SDK's transport over Reach's client, for its credentials, TLS, limits and knowledge of what was sent. */
export function httpWire(client: HttpClient, api: Api, url: URL, secrets: Secrets): Wire {
  const inFlight = new Map<unknown, AbortController>();

  async function fetch(_: string | URL, init: RequestInit = {}): Promise<Response> {
    const headers = new Map([...fixedHeadersOf(api), ...new Headers(init.headers)]);
    const { method = "GET" } = init;
    // Reach listens for no notifications. It only picks up a reply that the server has put off.
    if (method === "GET" && !headers.has("last-event-id")) return new Response(null, { status: 405 });
    const body = typeof init.body === "string" ? init.body : undefined;
    const message = JSON.parse(body ?? "{}");
    // A server does not answer a cancelled request, so its connection would stay open.
    if (message.method === "notifications/cancelled") inFlight.get(message.params?.requestId)?.abort();

    const controller = new AbortController();
    const abort = (): void => controller.abort();
    if (init.signal?.aborted) abort();
    init.signal?.addEventListener("abort", abort);
    const key = message.method && message.id !== undefined ? message.id : controller;
    inFlight.set(key, controller);
    const target = { origin: url.origin, path: url.pathname + url.search, origins: api.origins };
    const reply = await client.send(
      { method, ...target, headers, body: body && withBareBigints(body), tls: client.loadTls(api), redirects: "write" },
      { signal: controller.signal, secrets, headers: {} },
    );
    inFlight.delete(key);
    init.signal?.removeEventListener("abort", abort);

    if ("ok" in reply) throw new WireFailure(reply);
    const isForgotten = headers.has("mcp-session-id") && (reply.status === 404 || reply.status === 400);
    if (isForgotten) throw new WireFailure({ ...failureOf(reply, secrets), status: SESSION_LOST, transient: true });
    // A 400 may be an error of the protocol, which is the SDK's to read.
    if (reply.flaw || (reply.status >= 300 && reply.status !== 400)) throw new WireFailure(failureOf(reply, secrets));
    return responseOf(reply);
  }

  return Object.assign(new StreamableHTTPClientTransport(url, { fetch }), { secrets });
}

function responseOf({ status, headers, body }: Received): Response {
  const kept = ["content-type", "mcp-session-id"].flatMap((name): [string, string][] => {
    const value = headerOf(headers, name);
    return value === undefined ? [] : [[name, value]];
  });
  const isStream = essenceOf(headerOf(headers, "content-type") ?? "") === "text/event-stream";
  const text = new TextDecoder().decode(body);
  const exact = isStream ? text.replace(/(?<=^data:)[^\r\n]*/gm, withQuotedBigints) : withQuotedBigints(text);
  return new Response(exact || null, { status, headers: kept });
}
