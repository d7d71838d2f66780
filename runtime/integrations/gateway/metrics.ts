import { Counter, Gauge, Histogram, Registry } from "prom-client";

const buckets = [0.005, 0.025, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60];

/** Each label takes its values from the catalog or from Reach itself, never from a request. */
export function createMetrics() {
  const registry = new Registry();
  const registers = [registry];
  return {
    registry,
    requests: new Histogram({
      name: "reach_http_request_duration_seconds",
      help: "Time to answer a request.",
      labelNames: ["route", "status"],
      buckets,
      registers,
    }),
    calls: new Counter({
      name: "reach_calls_total",
      help: "Tool calls, by outcome: ok, or the error's code.",
      labelNames: ["tool", "outcome"],
      registers,
    }),
    durations: new Histogram({
      name: "reach_call_duration_seconds",
      help: "Time of a tool call, waits and retries included.",
      labelNames: ["tool"],
      buckets,
      registers,
    }),
    running: new Gauge({ name: "reach_calls_running", help: "Tool calls that have not ended.", registers }),
  };
}

export type Metrics = ReturnType<typeof createMetrics>;
