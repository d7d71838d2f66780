import { Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { MAX_SEARCH_LIMIT } from "../../builtins/search/limits.js";
import { BUILT_IN_NAMES } from "../../contract/names.js";
import type { Reach } from "../../reach.js";
import { bodyOf, callerOf, type Guarded } from "./guard.js";
import type { Metrics } from "./metrics.js";
import { checked } from "./refusal.js";

const invocation = z.strictObject({
  tool_name: z.string().min(1).max(256),
  arguments: z.unknown().optional(),
  tool_call_id: z.string().max(256).nullish(),
  context: z.unknown().optional(),
});
const listing = z.object({ offer: z.enum(["auto", "all", "search"]).optional() });
const searching = z.object({
  query: z.string().min(1),
  limit: z.coerce.number().int().min(1).max(MAX_SEARCH_LIMIT).optional(),
});

export function toolRoutes(reach: Reach, admit: MiddlewareHandler<Guarded>, metrics: Metrics): Hono<Guarded> {
  const names = new Set([...reach.list({}, { all: true }).map(({ name }) => name), ...BUILT_IN_NAMES]);
  return new Hono<Guarded>()
    .get("/", admit, (exchange) => {
      const { offer } = checked(listing, exchange.req.query(), "The query");
      const context = callerOf(exchange);
      const tools = offer ? reach.offer(context, offer === "auto" ? {} : { tools: offer }) : reach.list(context);
      return exchange.json({ tools });
    })
    .get("/search", admit, async (exchange) => {
      const { query, limit } = checked(searching, exchange.req.query(), "The query");
      return exchange.json({ tools: await reach.search(query, callerOf(exchange), { limit }) });
    })
    .post("/invoke", admit, async (exchange) => {
      const body = checked(invocation, bodyOf(exchange), "The body");
      const idempotency_key = exchange.req.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
      const context = callerOf(exchange, { idempotency_key }, body.context);
      const request = reach.unwrap({ ...body, tool_call_id: body.tool_call_id ?? undefined, context });
      const tool = names.has(request.tool_name) ? request.tool_name : "(unknown)";

      const stopTimer = metrics.durations.startTimer({ tool });
      metrics.running.inc();
      const result = await reach.invoke(request, { withdraw: exchange.req.raw.signal });
      const outcome = result.ok ? "ok" : result.error.code;
      stopTimer();
      metrics.running.dec();
      metrics.calls.inc({ tool, outcome });
      Object.assign(exchange.var.noted, { tool, outcome, call_id: result.call_id });
      // A failed call is an answer for the model. Under a 5xx, a proxy might send it again.
      return exchange.json(result);
    });
}
