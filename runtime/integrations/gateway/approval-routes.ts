import { Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import type { Reach } from "../../reach.js";
import { bodyOf, callerOf, type Guarded } from "./guard.js";
import { checked, HttpRefusal } from "./refusal.js";

const answer = z.strictObject({ context: z.unknown().optional() }).default({});
const STATUS: Readonly<Record<string, HttpRefusal["status"]>> = { denied: 403, invalid_arguments: 404 };

export function approvalRoutes(reach: Reach, admit: MiddlewareHandler<Guarded>): Hono<Guarded> {
  const routes = new Hono<Guarded>()
    .get("/", admit, async (exchange) =>
      exchange.json({ approvals: await reach.approvals({ approver: callerOf(exchange) }) }),
    )
    .get("/:id", admit, async (exchange) => {
      const context = callerOf(exchange);
      const approval = await reach.approval(exchange.req.param("id"));
      const isTheirs = approval && approval.app_id === context.app_id && approval.user_id === context.user_id;
      const mayGive = async () =>
        (await reach.approvals({ approver: context })).some(({ approval_id }) => approval_id === approval?.approval_id);
      if (isTheirs || (approval && (await mayGive()))) return exchange.json(approval);
      // Another's approval and one that never existed look the same.
      throw new HttpRefusal(404, "You have no approval with this id.");
    });

  for (const action of ["approve", "reject"] as const) {
    routes.post(`/:id/${action}`, admit, async (exchange) => {
      const { context } = checked(answer, bodyOf(exchange), "The body");
      const decision = await reach[action](exchange.req.param("id"), callerOf(exchange, context));
      if (decision.ok) return exchange.json(decision);
      throw new HttpRefusal(STATUS[decision.error.code] ?? 503, decision.error.message);
    });
  }
  return routes;
}
