import type { Context as Exchange } from "hono";
import { z } from "zod";
import { TOOL_MODES } from "../../contract/names.js";
import type { InvokeRequest } from "../../core/options.js";
import { bodyOf, callerOf, type Guarded } from "./guard.js";
import { checked } from "./refusal.js";

const invocation = z.strictObject({
  tool_name: z.string().min(1).max(256),
  arguments: z.unknown().optional(),
  tool_call_id: z.string().max(256).nullish(),
  context: z.unknown().optional(),
  tools: z.enum(TOOL_MODES).optional(),
});

/** The tool call in a request's body, with its caller. */
export function callIn(exchange: Exchange<Guarded>): InvokeRequest {
  const body = checked(invocation, bodyOf(exchange), "The body");
  const idempotency_key = exchange.req.header("idempotency-key")?.replace(/^"(.*)"$/, "$1");
  const context = callerOf(exchange, { idempotency_key }, body.context);
  return { ...body, tool_call_id: body.tool_call_id ?? undefined, context };
}
