import { type Context as Exchange, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import type { Reach } from "../../reach.js";
import { bodyOf, callerOf, type Guarded } from "./guard.js";
import { checked, HttpRefusal } from "./refusal.js";
import { refusalOfConnection } from "./signin/connect-routes.js";

const url = z.url({ protocol: /^https?$/ });
const context = z.unknown().optional();
const beginning = z.strictObject({ redirect_uri: url, link: url.optional(), context });
const finishing = z.strictObject({ callback_url: url, context });

/** Only an application that signs its users in can say who is at the browser. */
function bodyFromHost<T>(exchange: Exchange<Guarded>, schema: z.ZodType<T>): T {
  if (exchange.var.principal.trusted) return checked(schema, bodyOf(exchange), "The body");
  throw new HttpRefusal(403, "Only a trusted application may connect its users' accounts. Open connect_url instead.");
}

export function connectionRoutes({ connections }: Reach, admit: MiddlewareHandler<Guarded>): Hono<Guarded> {
  return new Hono<Guarded>()
    .get("/", admit, async (exchange) => exchange.json({ connections: await connections.list(callerOf(exchange)) }))
    .delete("/:api", admit, async (exchange) =>
      exchange.json(await connections.remove(exchange.req.param("api"), callerOf(exchange))),
    )
    .post("/:api/begin", admit, async (exchange) => {
      const { redirect_uri: redirectUri, link, context } = bodyFromHost(exchange, beginning);
      const begun = connections.begin(exchange.req.param("api"), callerOf(exchange, context), { redirectUri, link });
      return exchange.json({ authorization_url: await begun.catch(refusalOfConnection) });
    })
    .post("/", admit, async (exchange) => {
      const { callback_url, context } = bodyFromHost(exchange, finishing);
      return exchange.json(
        await connections.finish(callback_url, callerOf(exchange, context)).catch(refusalOfConnection),
      );
    });
}
