import {
  type Attributes,
  context as activity,
  type Histogram,
  INVALID_TRACEID,
  type MeterProvider,
  metrics,
  SpanKind,
  SpanStatusCode,
  trace,
} from "@opentelemetry/api";
import { idOf } from "../../contract/context.js";
import type { CallResult } from "../../contract/result.js";
import { parseTraceContext } from "../../util/trace-context.js";
import { cached } from "../../util/values.js";
import type { Arrival } from "../pipeline/call.js";

const SCOPE = "reach-gen";
const BOUNDARIES = [0.01, 0.02, 0.04, 0.08, 0.16, 0.32, 0.64, 1.28, 2.56, 5.12, 10.24, 20.48, 40.96, 81.92];

const tracer = () => trace.getTracer(SCOPE);
const histograms = new WeakMap<MeterProvider, Histogram>();

/** Looked up for each call, because a host may register its provider after Reach is loaded. */
function durations(): Histogram {
  const provider = metrics.getMeterProvider();
  return cached(histograms, provider, () =>
    provider.getMeter(SCOPE).createHistogram("gen_ai.client.operation.duration", {
      description: "GenAI operation duration.",
      unit: "s",
      advice: { explicitBucketBoundaries: BOUNDARIES },
    }),
  );
}

/** The caller's span is the parent, unless the host has already begun one of its own in that trace. */
function parentOf({ traceparent, tracestate }: Arrival["context"]) {
  const active = activity.active();
  const remote = parseTraceContext(traceparent, tracestate);
  return remote && remote.traceId !== trace.getSpanContext(active)?.traceId
    ? trace.setSpanContext(active, remote)
    : active;
}

/** Runs a call in an `execute_tool` span. No argument, result or message enters the span or the metric. */
export function inSpan(arrival: Arrival, work: () => Promise<CallResult>): Promise<CallResult> {
  const { context, registry, toolName } = arrival;
  const tool = registry.get(toolName)?.tool;
  // A name that a model made up would make a new series each time.
  const name = tool?.name ?? "unknown";
  const series: Attributes = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": name };
  const attributes: Attributes = {
    "gen_ai.operation.name": "execute_tool",
    "gen_ai.tool.name": name,
    "gen_ai.tool.type": tool?.binding.protocol === "code" ? "function" : "extension",
    "gen_ai.tool.description": tool?.description,
    "gen_ai.tool.call.id": arrival.toolCallId,
    "gen_ai.conversation.id": idOf(context.session_id),
    "reach.call.id": arrival.id,
  };
  return tracer().startActiveSpan(
    `execute_tool ${name}`,
    { kind: SpanKind.INTERNAL, attributes },
    parentOf(context),
    async (span) => {
      try {
        arrival.trail.span = span.spanContext();
        const { traceId } = arrival.trail.span;
        context.trace_id ||= traceId === INVALID_TRACEID ? arrival.id : traceId;
        const result = await work();
        if (!result.ok) {
          series["error.type"] = result.error.code;
          span.setAttribute("error.type", result.error.code).setStatus({ code: SpanStatusCode.ERROR });
        }
        span.setAttribute("reach.attempts", arrival.trail.attempts.length);
        durations().record(arrival.trail.elapsedMs / 1000, series);
        return result;
      } finally {
        span.end();
      }
    },
  );
}
