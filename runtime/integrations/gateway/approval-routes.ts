import { Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { MAX_REASON_LENGTH, MAX_TIMES } from "../../core/operator/approvals.js";
import type { Reach } from "../../reach.js";
import { callIn } from "./call-request.js";
import { bodyOf, callerOf, type Guarded } from "./guard.js";
import { checked, HttpRefusal } from "./refusal.js";
import { requireConfirmScope } from "./signin/scopes.js";

const answer = z
  .strictObject({
    context: z.unknown().optional(),
    times: z.int().min(0).max(MAX_TIMES).optional(),
    reason: z.string().max(MAX_REASON_LENGTH).optional(),
  })
  .default({});
const listing = z.object({
  own: z.stringbool().optional(),
  limit: z.coerce.number().int().min(1).optional(),
  after: z.string().optional(),
});
const STATUS: Readonly<Record<string, HttpRefusal["status"]>> = { denied: 403, invalid_arguments: 404 };

export function approvalRoutes(reach: Reach, admit: MiddlewareHandler<Guarded>): Hono<Guarded> {
  const routes = new Hono<Guarded>()
    .get("/", admit, async (exchange) => {
      const page = checked(listing, exchange.req.query(), "The query");
      return exchange.json({ approvals: await reach.approvals({ ...page, approver: callerOf(exchange) }) });
    })
    .post("/", admit, async (exchange) => {
      const approval = await reach.requestApproval(callIn(exchange), { signal: exchange.req.raw.signal });
      return exchange.json({ approval: approval ?? null });
    })
    .get("/:id", admit, async (exchange) => {
      const approval = await reach.approval(exchange.req.param("id"), { approver: callerOf(exchange) });
      if (approval) return exchange.json(approval);
      // Another's approval and one that never existed look the same.
      throw new HttpRefusal(404, "You have no approval with this id.");
    });

  for (const action of ["approve", "reject"] as const) {
    routes.post(`/:id/${action}`, admit, async (exchange) => {
      const { context, ...options } = checked(answer, bodyOf(exchange), "The body");
      const [id, approver] = [exchange.req.param("id"), callerOf(exchange, context)];
      const { principal } = exchange.var;
      const isOwn = action === "approve" && principal.token && (await reach.approval(id))?.user_id === approver.user_id;
      if (isOwn) requireConfirmScope(principal);
      const decision = await reach[action](id, approver, options);
      if (decision.ok) return exchange.json(decision);
      throw new HttpRefusal(STATUS[decision.error.code] ?? 503, decision.error.message);
    });
  }
  return routes;
}
