import { once } from "node:events";
import { type IncomingMessage, request, STATUS_CODES } from "node:http";
import { connect, isIP, type Socket } from "node:net";
import { connect as connectTls, type SecureContext } from "node:tls";
import { hostOf, portOf } from "./addresses.js";
import { isLasting } from "./errors.js";
import { type HttpProxy, ProxyError } from "./proxy.js";

const PROXY_TIMEOUT_MS = 10_000;

const nameOf = ({ url, variable }: HttpProxy): string => `The proxy ${url.origin} (${variable})`;

/** The proxy answered for itself, and passed nothing on. */
export function refusalBy(proxy: HttpProxy, origin: string, status: number): ProxyError {
  const label = `HTTP ${status} ${STATUS_CODES[status] ?? ""}`.trim();
  const advice = status === 407 ? ` The operator must check the user name and password in ${proxy.variable}.` : "";
  const message = `${nameOf(proxy)} did not connect to ${origin}: ${label}.${advice}`;
  return new ProxyError(String(status), message, status >= 500 || status === 429);
}

/** Runs one step of connecting through a proxy within a time limit. If it fails, the socket is closed. */
async function step(
  proxy: HttpProxy,
  socket: Socket,
  work: (signal: AbortSignal) => Promise<unknown>,
): Promise<Socket> {
  const signal = AbortSignal.timeout(PROXY_TIMEOUT_MS);
  try {
    await work(signal);
    return socket;
  } catch (error) {
    socket.destroy();
    if (error instanceof ProxyError) throw error;
    const code = signal.aborted ? "ETIMEDOUT" : ((error as NodeJS.ErrnoException).code ?? "ERROR");
    throw new ProxyError(code, `${nameOf(proxy)} could not be reached (${code}).`, !isLasting(code));
  }
}

/** A connection to the proxy itself, over `socket` if there is one. Rejects with a ProxyError. */
export async function connectToProxy(proxy: HttpProxy, trust?: SecureContext, socket?: Socket): Promise<Socket> {
  const { origin, protocol } = proxy.url;
  const [host, port] = [hostOf(origin), portOf(origin)];
  if (protocol === "https:") {
    const secure = connectTls({ host, port, socket, secureContext: trust, servername: isIP(host) ? undefined : host });
    return step(proxy, secure.setNoDelay(), (signal) => once(secure, "secureConnect", { signal }));
  }
  if (socket) return socket;
  const plain = connect({ host, port, noDelay: true });
  return step(proxy, plain, (signal) => once(plain, "connect", { signal }));
}

/** Turns a connection to a proxy into one to `origin`. Rejects with a ProxyError. */
export function openTunnel(proxy: HttpProxy, socket: Socket, origin: string): Promise<Socket> {
  const host = `${new URL(origin).hostname}:${portOf(origin)}`;
  const login = proxy.authorization && { "proxy-authorization": proxy.authorization };
  const headers = { host, connection: "keep-alive", ...login };
  return step(proxy, socket, async (signal) => {
    const asking = request({ method: "CONNECT", path: host, headers, createConnection: () => socket }).end();
    // Closing the socket after a time-out fails the request as well.
    asking.on("error", () => {});
    const [reply, , early] = (await once(asking, "connect", { signal })) as [IncomingMessage, Socket, Buffer];
    const { statusCode = 0 } = reply;
    if (statusCode >= 300) throw refusalBy(proxy, origin, statusCode);
    if (early.length > 0) socket.unshift(early);
  });
}
