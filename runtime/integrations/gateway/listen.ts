import { once } from "node:events";
import { createServer, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { getRequestListener } from "@hono/node-server";

export interface ListenOptions {
  /** Default `127.0.0.1`. */
  host?: string;
  /** Default 8787. With 0 the system picks one. */
  port?: number;
  /** How long `close` waits for the requests that are running. Default 25 s. */
  graceMs?: number;
}

export interface Listening {
  url: string;
  /** Takes no more requests, and answers those that are running. It leaves the Reach open. */
  close(): Promise<void>;
}

/** Longer than a load balancer keeps an idle connection, so that it never sends on one that is closing. */
const KEEP_ALIVE_MS = 65_000;
const RECEIVE_MS = 120_000;

export async function listen(
  answer: (request: Request) => Response | Promise<Response>,
  { host = "127.0.0.1", port = 8787, graceMs = 25_000 }: ListenOptions,
): Promise<Listening> {
  // Node takes an empty host for every address.
  if (host === "") throw new TypeError("The host to listen on is empty.");
  const listener = getRequestListener(answer, { overrideGlobalObjects: false });
  const open = new Set<ServerResponse>();
  const server = createServer({ keepAliveTimeout: KEEP_ALIVE_MS, requestTimeout: RECEIVE_MS }, (request, response) => {
    open.add(response);
    response.once("close", () => {
      open.delete(response);
      if (!server.listening) dropIdle();
    });
    listener(request, response);
  });
  const dropIdle = () => (open.size === 0 ? server.closeAllConnections() : server.closeIdleConnections());
  await once(server.listen(port, host), "listening");
  const { address, family, port: bound } = server.address() as AddressInfo;

  let closed: Promise<void> | undefined;
  async function close(): Promise<void> {
    const timer = setTimeout(() => server.closeAllConnections(), graceMs);
    const ended = once(server.close(), "close");
    for (const response of open) if (!response.headersSent) response.setHeader("connection", "close");
    dropIdle();
    await ended;
    clearTimeout(timer);
  }
  return {
    url: `http://${family === "IPv6" ? `[${address}]` : address}:${bound}`,
    close() {
      closed ??= close();
      return closed;
    },
  };
}
