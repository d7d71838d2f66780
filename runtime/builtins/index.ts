import type { Tool } from "../contract/index.js";
import type { Services } from "../core/services.js";
import { builtin } from "./builtin.js";
import { describeTool } from "./describe-tool.js";
import { readResult } from "./read-result.js";

// The job tools are only declared here. Their work is loaded when it is needed, since each module slows the import.

const job_id = { type: "string", maxLength: 100 } as const;

/** With a stand-in for the upstreams, as in a replay, a call is not a job and calls nobody back. */
export const runsAsJob = ({ options }: Services, { background }: Tool): boolean => !!background && !options.transport;

const hasJobs = (services: Services): boolean => services.registry.all().some(({ tool }) => runsAsJob(services, tool));

function getJob(services: Services): Tool {
  const isNeeded = hasJobs(services);
  if (isNeeded) import("./jobs/watch.js").then(({ watchJobs }) => watchJobs(services));
  return builtin<{ job_id: string; wait_ms?: number }>({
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
    approval: isNeeded ? "none" : "deny",
    run: async ({ job_id: id, wait_ms = 0 }, asking) =>
      (await import("./jobs/control.js")).getJob(services, id, wait_ms, asking),
  });
}

const cancelJob = (services: Services): Tool =>
  builtin<{ job_id: string }>({
    name: "cancel_job",
    description: "Stop a background job. A write that was already sent is not undone.",
    input: { type: "object", properties: { job_id }, required: ["job_id"] },
    effect: "write",
    repeatable: true,
    approval: hasJobs(services) ? "none" : "deny",
    run: async ({ job_id: id }, asking) => (await import("./jobs/control.js")).cancelJob(services, id, asking),
  });

export const BUILTINS: readonly ((services: Services) => Tool)[] = [describeTool, readResult, getJob, cancelJob];
