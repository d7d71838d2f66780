import { loopbackPort } from "../auth/connections/link.js";
import { CONNECT_PAGE } from "../auth/request.js";
import type { Context } from "../contract/context.js";
import type { Variables } from "../contract/transport.js";
import type { Listening } from "../integrations/gateway/listen.js";
import type { ConnectPages } from "../integrations/gateway/signin/connect-routes.js";
import type { Reach } from "../reach.js";

type Options = Pick<ConnectPages, "onEnd"> & { env?: Variables; port?: number };

/** Where the usual port is taken it uses another, which most providers allow for loopback (RFC 8252). */
export async function listenForProvider(reach: Reach, context: Context, options: Options): Promise<Listening> {
  const { env = process.env, port, onEnd } = options;
  const { serveConnectPages } = await import("../integrations/gateway/signin/connect-loopback.js");
  return serveConnectPages(reach, context, { port: port ?? loopbackPort(env), onEnd }).catch(
    (error: NodeJS.ErrnoException) => {
      if (port !== undefined || error.code !== "EADDRINUSE") throw error;
      return serveConnectPages(reach, context, { port: 0, onEnd });
    },
  );
}

/** For a command that stays running: the first `connect_url` starts the pages that it leads to, and they end with `work`. */
export async function withConnectPages<T>(
  reach: Reach,
  context: Context,
  env: Variables | undefined,
  work: (context: Context) => Promise<T>,
): Promise<T> {
  let server: Promise<Listening> | undefined;
  const page = async (): Promise<string> => {
    server ??= listenForProvider(reach, context, { env });
    return `${(await server).url}/connect`;
  };
  try {
    return await work({ ...context, [CONNECT_PAGE]: page });
  } finally {
    await server?.then(
      ({ close }) => close(),
      () => {},
    );
  }
}
