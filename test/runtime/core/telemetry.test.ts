import { metrics, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished, test } from "vitest";
import { read, setUp, status, string } from "../support.js";

class Reader extends MetricReader {
  async onForceFlush() {}
  async onShutdown() {}
}

test("spans and metrics follow the GenAI conventions, and hold no values", async () => {
  const [exporter, reader] = [new InMemorySpanExporter(), new Reader()];
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));
  onTestFinished(() => {
    trace.disable();
    metrics.disable();
  });
  const handler = ({ url }, response) => status(response, 404, { message: url });
  const { reach } = await setUp([read("get", { card: string })], { handler });
  const { call_id } = await reach.invoke({
    tool_name: "get",
    arguments: { card: "4111111111111111" },
    tool_call_id: "c1",
  });

  const [span] = exporter.getFinishedSpans();
  const series = { "gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "get", "error.type": "upstream_error" };
  expect([span.name, span.kind, span.status, span.events]).toEqual([
    "execute_tool get",
    SpanKind.INTERNAL,
    { code: SpanStatusCode.ERROR },
    [],
  ]);
  expect(span.attributes).toEqual({
    ...series,
    "gen_ai.tool.type": "extension",
    "gen_ai.tool.description": "The tool get.",
    "gen_ai.tool.call.id": "c1",
    "reach.call.id": call_id,
    "reach.attempts": 1,
  });
  expect((await reach.audit.record(call_id)).trace_id).toBe(span.spanContext().traceId);
  expect((await reader.collect()).resourceMetrics.scopeMetrics[0].metrics).toMatchObject([
    {
      descriptor: { name: "gen_ai.client.operation.duration", unit: "s" },
      dataPoints: [{ attributes: series, value: { count: 1 } }],
    },
  ]);
});
