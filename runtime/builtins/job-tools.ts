import type { Tool } from "../contract/index.js";
import { builtin } from "./builtin.js";

// Their work is loaded when it is needed, since each module slows the import.

const job_id = { type: "string", maxLength: 100 } as const;

/** Where no tool is a job, they are switched off. */
export const jobTools = (hasJobs: boolean): Tool[] => [
  builtin<{ job_id: string; wait_ms?: number }>({
    name: "get_job",
    description: "Get the status of a background job, and its result once it has ended.",
    input: {
      type: "object",
      properties: {
        job_id,
        wait_ms: { type: "integer", minimum: 0, maximum: 25_000, description: "Wait up to this long for it to end." },
      },
      required: ["job_id"],
    },
    approval: hasJobs ? "none" : "deny",
    run: async ({ job_id: id, wait_ms = 0 }, call) => (await import("./jobs/control.js")).getJob(call, id, wait_ms),
  }),
  builtin<{ job_id: string }>({
    name: "cancel_job",
    description: "Stop a background job. A write that was already sent is not undone.",
    input: { type: "object", properties: { job_id }, required: ["job_id"] },
    effect: "write",
    repeatable: true,
    approval: hasJobs ? "none" : "deny",
    run: async ({ job_id: id }, call) => (await import("./jobs/control.js")).cancelJob(call, id),
  }),
];
