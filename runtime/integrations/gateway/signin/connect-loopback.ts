import { Hono } from "hono";
import type { Context } from "../../../contract/context.js";
import type { Reach } from "../../../reach.js";
import { type Listening, listen } from "../listen.js";
import { HttpRefusal } from "../refusal.js";
import { type ConnectPages, connectRoutes } from "./connect-routes.js";
import { notice } from "./pages.js";

/**
 * Serves the pages for connecting an account to the one caller at this terminal. A link works only on this machine,
 * and only with the seal that the caller's own result had.
 */
export async function serveConnectPages(
  reach: Reach,
  context: Context,
  { port, onEnd }: Pick<ConnectPages, "onEnd"> & { port: number },
): Promise<Listening> {
  const app = new Hono().onError((_, exchange) =>
    notice(exchange, 503, "Nothing was connected", "The store cannot be used."),
  );
  const server = await listen(app.fetch, { port });
  const visitor: ConnectPages["visitor"] = async ({ req }) => {
    // A web page can point a name of its own at this server.
    if (req.header("host") === new URL(server.url).host) return context;
    throw new HttpRefusal(403, `Open this page at ${server.url}.`);
  };
  app.route("/", connectRoutes(reach, { base: server.url, visitor, onEnd }));
  return server;
}
