import { randomUUID } from "node:crypto";
import { type JSONRPCMessage, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import type { Api } from "../../contract/index.js";
import type { Failure, Secrets } from "../../contract/transport.js";
import type { HttpClient } from "../../net/client.js";
import type { Head, Reading, Received } from "../../net/exchange.js";
import { failureOf } from "../../net/failure.js";
import { fixedHeadersOf, headerOf } from "../../net/headers.js";
import { withBareBigints } from "./bigints.js";
import { Listener } from "./listener.js";
import { MessageStream } from "./stream.js";
import { type CallTerms, type Wire, WireFailure } from "./wire.js";

/** The status of a failure after which a new session may succeed. */
export const SESSION_LOST = "SESSION_LOST";

/** Ties a request of the SDK's to the call that it is for. It is never sent. */
const CALL_HEADER = "reach-call";

/** The SDK's transport over Reach's client, for its credentials, TLS, limits and knowledge of what was sent. */
export function httpWire(client: HttpClient, api: Api, url: URL, secrets: Secrets): Wire {
  const inFlight = new Map<unknown, AbortController>();
  const calls = new Map<string | undefined, CallTerms>();
  const transport = new StreamableHTTPClientTransport(url, { fetch });
  const onRequest = (request: JSONRPCMessage): void => transport.onmessage?.(request);
  const listener = new Listener(listen);

  function send(method: string, own: Iterable<[string, string]>, body: string | undefined, reading: Reading) {
    // A compressed stream could not be read as it arrives.
    const headers = new Map([...fixedHeadersOf(api), ...own, ["accept-encoding", "identity"]]);
    const { isWrite, mayBegin } = calls.get(headers.get(CALL_HEADER)) ?? {};
    headers.delete(CALL_HEADER);
    const target = { origin: url.origin, path: url.pathname + url.search, origins: api.origins };
    return client.send(
      { method, ...target, headers, body, tls: client.loadTls(api), redirects: "write", isWrite },
      { ...reading, mayBegin, secrets, headers: {} },
    );
  }

  async function listen(signal: AbortSignal, onOpen: () => void): Promise<Received | Failure> {
    const { sessionId = "", protocolVersion = "" } = transport;
    const headers = {
      accept: "text/event-stream",
      "mcp-session-id": sessionId,
      "mcp-protocol-version": protocolVersion,
    };
    const messages = new MessageStream(onRequest, () => false);
    const stream = (head: Head) => {
      onOpen();
      return messages.readerFor(head);
    };
    return send("GET", Object.entries(headers), undefined, { signal, stream });
  }

  async function fetch(_: string | URL, init: RequestInit = {}): Promise<Response> {
    const headers = new Headers(init.headers);
    const { method = "GET" } = init;
    // The SDK would keep a stream open for as long as the session lasts. It may only pick up a reply that was put off.
    if (method === "GET" && !headers.has("last-event-id")) return new Response(null, { status: 405 });
    const body = typeof init.body === "string" ? init.body : undefined;
    const message = JSON.parse(body ?? "{}");
    // A server does not answer a cancelled request, so its connection would stay open.
    if (message.method === "notifications/cancelled") inFlight.get(message.params?.requestId)?.abort();

    const controller = new AbortController();
    const abort = (): void => controller.abort();
    if (init.signal?.aborted) abort();
    init.signal?.addEventListener("abort", abort);
    const isRequest = message.method && message.id !== undefined;
    const key = isRequest ? message.id : controller;
    inFlight.set(key, controller);
    const messages = new MessageStream(onRequest, (id) => !isRequest || String(id ?? key) === String(key));
    const reading = { signal: controller.signal, stream: (head: Head) => messages.readerFor(head) };
    const reply = await send(method, headers, body && withBareBigints(body), reading);
    inFlight.delete(key);
    init.signal?.removeEventListener("abort", abort);

    if ("ok" in reply) throw new WireFailure(reply);
    const isForgotten = headers.has("mcp-session-id") && (reply.status === 404 || reply.status === 400);
    if (isForgotten) throw new WireFailure({ ...failureOf(reply, secrets), status: SESSION_LOST, transient: true });
    const { text, flaw } = messages.finish(reply);
    // A 400 may be an error of the protocol, which is the SDK's to read.
    if (flaw || (reply.status >= 300 && reply.status !== 400))
      throw new WireFailure(failureOf({ ...reply, flaw }, secrets));
    return responseOf(reply, text);
  }

  const during: Wire["during"] = async (terms, call) => {
    const id = randomUUID();
    calls.set(id, terms);
    const run = () => call({ [CALL_HEADER]: id });
    try {
      // Without a session, a server has no stream of its own to send on.
      return await (transport.sessionId ? listener.during(run) : run());
    } finally {
      calls.delete(id);
    }
  };

  return Object.assign(transport, { secrets, during });
}

function responseOf({ status, headers }: Head, text: string): Response {
  const kept = ["content-type", "mcp-session-id"].flatMap((name): [string, string][] => {
    const value = headerOf(headers, name);
    return value === undefined ? [] : [[name, value]];
  });
  return new Response(text || null, { status, headers: kept });
}
