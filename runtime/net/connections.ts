import type { SecureContext } from "node:tls";
import type { Agent, buildConnector, Dispatcher } from "undici";
import { cached } from "../util/values.js";
import { lookupPublic } from "./addresses.js";
import type { HttpProxy } from "./proxy.js";
import { connectToProxy, openTunnel } from "./tunnel.js";

/** How a request's connection is made. Requests share a connection only if they agree in all of this. */
export interface Route {
  secureContext?: SecureContext;
  proxy?: HttpProxy;
  /** For a proxy that is itself reached over TLS. It holds no client certificate. */
  proxyTrust?: SecureContext;
  /** Refuse a name that resolves to an internal address. */
  publicOnly: boolean;
  /** Use a new connection, and close it afterwards. */
  singleUse: boolean;
}

/** The connection pools of one client. This is the only place that loads undici. */
export class Connections {
  readonly #pools = new Map<SecureContext | undefined, Map<string, Promise<Agent>>>();

  pool(route: Route): Promise<Dispatcher> {
    const ofContext = cached(this.#pools, route.secureContext, () => new Map<string, Promise<Agent>>());
    return cached(ofContext, `${route.proxy?.variable} ${route.publicOnly} ${route.singleUse}`, () => open(route));
  }

  async close(): Promise<void> {
    const pools = [...this.#pools.values()].flatMap((ofContext) => [...ofContext.values()]);
    this.#pools.clear();
    await Promise.all(pools.map(async (pool) => (await pool).destroy()));
  }
}

async function open({ secureContext, proxy, proxyTrust, publicOnly, singleUse }: Route): Promise<Agent> {
  // By its file, since Bun answers to the package's bare name with a stub that cannot send.
  const { Agent, buildConnector } = await import("undici/index.js");
  // One connector for the pool, so that a new connection can resume an earlier one's TLS session.
  const direct = buildConnector({ secureContext, lookup: publicOnly ? lookupPublic : undefined });
  return new Agent({
    connect: proxy ? through(proxy, proxyTrust, direct) : direct,
    pipelining: singleUse ? 0 : 1,
    maxHeaderSize: 65_536,
    // The attempt's signal is the only time limit on a reply.
    headersTimeout: 0,
    bodyTimeout: 0,
  });
}

/** HTTPS goes through a tunnel. Plain HTTP is handed to the proxy itself, since most allow tunnels only to port 443. */
function through(proxy: HttpProxy, trust: SecureContext | undefined, direct: buildConnector.connector): typeof direct {
  return async (options, callback) => {
    try {
      const socket = await connectToProxy(proxy, trust);
      if (options.protocol === "http:") return callback(null, socket);
      direct({ ...options, httpSocket: await openTunnel(proxy, socket, `https://${options.host}`) }, callback);
    } catch (error) {
      callback(error as Error, null);
    }
  };
}
