import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type RequestListener, type ServerResponse } from "node:http";
import { createServer as createTlsServer, type ServerOptions } from "node:https";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { onTestFinished } from "vitest";

export interface Recorded {
  method: string;
  /** The path and query, as they were sent. */
  url: string;
  headers: IncomingHttpHeaders;
  body: Buffer;
}

/** What it returns is sent as JSON. One that returns undefined, or the response, answers for itself or never. */
export type Handler = (request: Recorded, response: ServerResponse) => unknown;

export interface Upstream {
  url: string;
  requests: Recorded[];
  close(): Promise<void>;
}

/** Starts a loopback server that records its requests, and by default answers each with `{}`. */
export async function startUpstream(handler: Handler = () => ({}), tls?: ServerOptions): Promise<Upstream> {
  const requests: Recorded[] = [];
  const listener: RequestListener = async (incoming, response) => {
    const body = await buffer(incoming).catch(() => undefined);
    if (body === undefined) return;
    const request = { method: incoming.method ?? "", url: incoming.url ?? "", headers: incoming.headers, body };
    requests.push(request);
    const result = await handler(request, response);
    if (result === undefined || result === response || response.headersSent || response.destroyed) return;
    response.setHeader("content-type", "application/json").end(JSON.stringify(result));
  };
  const server = tls ? createTlsServer(tls, listener) : createServer(listener);
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `${tls ? "https" : "http"}://127.0.0.1:${(server.address() as AddressInfo).port}`,
    requests,
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

/** As `startUpstream`, for one that ends with the test. */
export async function serve(handler?: Handler, tls?: ServerOptions): Promise<Upstream> {
  const upstream = await startUpstream(handler, tls);
  onTestFinished(upstream.close);
  return upstream;
}
