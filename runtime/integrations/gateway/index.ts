import { CONSOLE_PATH } from "../../contract/console.js";
import type { Reach } from "../../reach.js";
import { approvalRoutes } from "./approval-routes.js";
import { connectionRoutes } from "./connection-routes.js";
import { type GuardOptions, guardedApp } from "./guard.js";
import { type Listening, type ListenOptions, listen } from "./listen.js";
import { createMetrics } from "./metrics.js";
import openapi from "./openapi.json" with { type: "json" };
import { HttpRefusal } from "./refusal.js";
import { toolRoutes } from "./tool-routes.js";

export type { AuthOptions } from "./auth-options.js";
export type { GuardOptions, Listening, ListenOptions };

export interface GatewayOptions extends GuardOptions {
  /** Also serve the console, at /console. It needs `auth.jwt.sign_in` and `publicUrl`. */
  console?: boolean;
}

/** The gateway as a function from a request to its response, for a server of your own. */
export function createGateway(reach: Reach, options: GatewayOptions): (request: Request) => Promise<Response> {
  const metrics = createMetrics();
  const { app, admit, signIn } = guardedApp(reach, options, {
    observe: (route, status, seconds) => metrics.requests.observe({ route, status }, seconds),
  });
  app.get("/openapi.json", (exchange) => exchange.json(openapi));
  app.get("/metrics", admit, async (exchange) => {
    if (exchange.var.principal.kind !== "key") throw new HttpRefusal(403, "The metrics are for API keys only.");
    return exchange.text(await metrics.registry.metrics(), 200, { "content-type": metrics.registry.contentType });
  });
  app.route("/api/v1/tools", toolRoutes(reach, admit, metrics));
  app.route("/api/v1/approvals", approvalRoutes(reach, admit));
  app.route("/api/v1/connections", connectionRoutes(reach, admit));
  if (options.console) {
    if (!signIn) {
      throw new TypeError(
        "The console needs people to sign in: give jwt.sign_in in the auth settings, and --public-url. For yourself alone, run reach console.",
      );
    }
    const pages = import("../console/signed-in.js").then(({ signedInConsole }) => signedInConsole(reach, signIn));
    app.get("/", (exchange) => exchange.redirect(signIn.base + CONSOLE_PATH));
    app.all(`${CONSOLE_PATH}/*`, async (exchange) => (await pages).fetch(exchange.req.raw));
  }
  return async (request) => app.fetch(request);
}

export async function serveGateway(reach: Reach, options: GatewayOptions & ListenOptions): Promise<Listening> {
  return listen(createGateway(reach, options), options);
}
