import { createTraceState, isSpanContextValid, type SpanContext } from "@opentelemetry/api";
import type { Fields } from "./json.js";

/** A later version may add fields. */
const TRACEPARENT = /^(?!ff)([\da-f]{2})-([\da-f]{32})-([\da-f]{16})-([\da-f]{2})(-.*)?$/;

/** The caller's span, from W3C Trace Context. A faulty one is ignored, as the standard says. */
export function parseTraceContext(traceparent: unknown, tracestate: unknown): SpanContext | undefined {
  const match = typeof traceparent === "string" && TRACEPARENT.exec(traceparent);
  if (!match) return undefined;
  const [, version, traceId = "", spanId = "", flags = "", more] = match;
  const traceState = typeof tracestate === "string" ? createTraceState(tracestate) : undefined;
  const span = { traceId, spanId, traceFlags: Number.parseInt(flags, 16), traceState, isRemote: true };
  return isSpanContextValid(span) && !(version === "00" && more) ? span : undefined;
}

/** The trace that a request's headers or `_meta` name, as the keys of a context. */
export function traceIn({ traceparent, tracestate }: Fields = {}): { traceparent?: string; tracestate?: string } {
  if (typeof traceparent !== "string" || !parseTraceContext(traceparent, undefined)) return {};
  return { traceparent, tracestate: typeof tracestate === "string" ? tracestate : undefined };
}

/** The headers that make an upstream's work a child of this span. */
export function traceHeadersOf(span: SpanContext | undefined): Record<string, string> {
  if (!span || !isSpanContextValid(span)) return {};
  const traceparent = `00-${span.traceId}-${span.spanId}-0${span.traceFlags & 3}`;
  const tracestate = span.traceState?.serialize();
  return tracestate ? { traceparent, tracestate } : { traceparent };
}
