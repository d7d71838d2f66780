import type { Context as Exchange, Hono } from "hono";
import { type Connection, ConnectionError } from "../../../auth/connections/index.js";
import type { Context } from "../../../contract/context.js";
import type { Reach } from "../../../reach.js";
import { HttpRefusal } from "../refusal.js";
import { browserRoutes, notice, redirect } from "./pages.js";

export interface ConnectPages {
  /** The URL that the routes follow. */
  base: string;
  /** Who is at the browser, or else the response that has them sign in. */
  visitor(exchange: Exchange, step: "begin" | "finish"): Promise<Context | Response>;
  /** The page to go back to once the account is connected, if there is one. */
  returnTo?(exchange: Exchange): Promise<string | undefined>;
  onEnd?(outcome: Connection | ConnectionError): void;
}

export const redirectUriOf = (base: string, api: string): string =>
  `${base}/connect/${encodeURIComponent(api)}/callback`;

const STATUS = { unknown_api: 404, wrong_user: 403, unknown_state: 400, declined: 403, failed: 503 } as const;

export function refusalOfConnection(error: unknown): never {
  throw error instanceof ConnectionError ? new HttpRefusal(STATUS[error.code], error.message) : error;
}

/** `GET /connect/API`, which a `connect_url` leads to, and `GET /connect/API/callback`, which the provider does. */
export function connectRoutes(reach: Reach, pages: ConnectPages): Hono {
  return browserRoutes("Nothing was connected")
    .get("/connect/:api", async (exchange) => {
      const context = await pages.visitor(exchange, "begin");
      if (context instanceof Response) return context;
      const api = exchange.req.param("api");
      const options = { redirectUri: redirectUriOf(pages.base, api), link: exchange.req.url };
      return redirect(exchange, await reach.connections.begin(api, context, options).catch(refusalOfConnection));
    })
    .get("/connect/:api/callback", async (exchange) => {
      const context = await pages.visitor(exchange, "finish");
      if (context instanceof Response) return context;
      const connection = await reach.connections.finish(exchange.req.url, context).catch((error: unknown) => {
        // Anybody can send a wrong state, and must not end the real attempt with it.
        if (error instanceof ConnectionError && error.code !== "unknown_state") pages.onEnd?.(error);
        return refusalOfConnection(error);
      });
      pages.onEnd?.(connection);
      const page = await pages.returnTo?.(exchange);
      if (page) return redirect(exchange, page);
      return notice(
        exchange,
        200,
        "Connected",
        `Your ${connection.api} account is connected. You can close this page.`,
      );
    });
}
