import { metrics, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { MeterProvider, MetricReader } from "@opentelemetry/sdk-metrics";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { expect, onTestFinished, test } from "vitest";
import { createGateway } from "../../../runtime/integrations/gateway/index.js";
import { shop } from "../../generator/specs.js";
import { connected } from "../../helpers/project.js";
import { AUTH, KEYS, SILENT } from "../integrations/support.js";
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

const TRACE = "4bf92f3577b34da6a3ce929d0e0e4736";
const PARENT = { traceparent: `00-${TRACE}-00f067aa0ba902b7-01`, tracestate: "shop=1" };

test("a call is a child of its caller's span, and the parent of an upstream that may know", async () => {
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  onTestFinished(() => trace.disable());
  const { invoke, requests } = await setUp([read("get")], { api: { propagate_trace: true } });
  await invoke("get", {}, PARENT);
  const [span] = exporter.getFinishedSpans();
  expect(span.parentSpanContext).toMatchObject({ traceId: TRACE, spanId: "00f067aa0ba902b7" });
  expect(requests[0].headers).toMatchObject({ ...PARENT, traceparent: `00-${TRACE}-${span.spanContext().spanId}-01` });
});

test.each([
  [true, PARENT.traceparent],
  [undefined, undefined],
])(
  "with no provider the record joins the trace, and with propagate_trace %s it sends %s",
  async (propagate_trace, sent) => {
    const { invoke, reach, requests } = await setUp([read("get")], { api: { propagate_trace } });
    const { call_id } = await invoke("get", {}, PARENT);
    expect([(await reach.audit.record(call_id)).trace_id, requests[0].headers.traceparent]).toEqual([TRACE, sent]);
  },
);

test.each([
  `00-${"0".repeat(32)}-00f067aa0ba902b7-01`,
  `ff-${TRACE}-00f067aa0ba902b7-01`,
  `${PARENT.traceparent}-more`,
  `${PARENT.traceparent}\r\nx: y`,
  7,
])("the faulty traceparent %j is ignored", async (traceparent) => {
  const { invoke, reach, requests } = await setUp([read("get")], { api: { propagate_trace: true } });
  const { call_id } = await invoke("get", {}, { ...PARENT, traceparent });
  expect((await reach.audit.record(call_id)).trace_id).toBe(call_id);
  expect(Object.keys(requests[0].headers).filter((name) => name.startsWith("trace"))).toEqual([]);
});

test("a request to the gateway joins the trace in its headers", async () => {
  const { reach, requests } = await connected(shop({ "GET /a": { operationId: "getA" } }, {}, "propagate_trace: true"));
  const init = { method: "POST", headers: { "x-api-key": KEYS.ann, ...PARENT }, body: '{"tool_name":"get_a"}' };
  await createGateway(reach, { auth: AUTH, logger: SILENT })(new Request("http://localhost/api/v1/tools/invoke", init));
  expect(requests[0].headers).toMatchObject(PARENT);
});
