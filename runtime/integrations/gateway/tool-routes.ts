import { type Context as Exchange, Hono, type MiddlewareHandler } from "hono";
import { z } from "zod";
import { MAX_SEARCH_LIMIT } from "../../builtins/search/limits.js";
import type { Tool } from "../../contract/index.js";
import { BUILT_IN_NAMES, TOOL_MODES } from "../../contract/names.js";
import type { CallResult } from "../../contract/result.js";
import type { InvokeOptions, InvokeRequest } from "../../core/options.js";
import type { Reach } from "../../reach.js";
import { callIn } from "./call-request.js";
import { callerOf, type Guarded } from "./guard.js";
import type { Metrics } from "./metrics.js";
import { checked, HttpRefusal } from "./refusal.js";
import { whyNoTools } from "./signin/scopes.js";

const listing = z.object({ offer: z.enum(["auto", ...TOOL_MODES]).optional() });
const searching = z.object({
  query: z.string().min(1),
  limit: z.coerce.number().int().min(1).max(MAX_SEARCH_LIMIT).optional(),
});

type Run = (request: InvokeRequest, options: InvokeOptions) => Promise<CallResult<unknown, unknown>>;

export function toolRoutes(reach: Reach, admit: MiddlewareHandler<Guarded>, metrics: Metrics): Hono<Guarded> {
  const allNames = () => new Set([...reach.list({}, { all: true }).map(({ name }) => name), ...BUILT_IN_NAMES]);
  let names = allNames();
  reach.onReload(() => {
    names = allNames();
  });

  async function measured(exchange: Exchange<Guarded>, request: InvokeRequest, run: Run): Promise<Response> {
    const tool = names.has(request.tool_name) ? request.tool_name : "(unknown)";
    const stopTimer = metrics.durations.startTimer({ tool });
    metrics.running.inc();
    const result = await run(request, { withdraw: exchange.req.raw.signal });
    const outcome = result.ok ? "ok" : result.error.code;
    stopTimer();
    metrics.running.dec();
    metrics.calls.inc({ tool, outcome });
    Object.assign(exchange.var.noted, { tool, outcome, call_id: result.call_id });
    // A failed call is an answer for the model. Under a 5xx, a proxy might send it again.
    return exchange.json(result);
  }

  return new Hono<Guarded>()
    .get("/", admit, (exchange) => {
      const { offer } = checked(listing, exchange.req.query(), "The query");
      const context = callerOf(exchange);
      const tools = offer ? reach.offer(context, offer === "auto" ? {} : { tools: offer }) : reach.list(context);
      return exchange.json({ tools, notice: whyNoTools(reach, exchange.var.principal, context)?.message });
    })
    .get("/search", admit, async (exchange) => {
      const { query, limit } = checked(searching, exchange.req.query(), "The query");
      let forbidden: true | undefined;
      const tools = await reach.search(query, callerOf(exchange), { limit, onForbidden: () => (forbidden = true) });
      return exchange.json({ tools, forbidden });
    })
    .post("/invoke", admit, (exchange) =>
      measured(exchange, reach.unwrap(callIn(exchange)), (request, options) => reach.invoke(request, options)),
    )
    .post("/call", admit, (exchange) => {
      // Such a call is not guarded against repeats, and its result has its secrets.
      if (exchange.var.principal.kind !== "key") throw new HttpRefusal(403, "Calls from code are for API keys only.");
      return measured(exchange, callIn(exchange), ({ tool_name, arguments: args, context }, options) =>
        reach.call<unknown, unknown>({ name: tool_name } as Tool, args, context, options),
      );
    });
}
