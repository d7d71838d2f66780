import type { Schema } from "./schema/schema.js";

export type JobState = "running" | "succeeded" | "failed" | "cancelled" | "outcome_unknown";

/** What a call to a `background` tool gives in place of its result. */
export interface JobTicket {
  job_id: string;
  status: JobState;
  /** Tells a model what to do with it. */
  next: string;
}

export const JOB_TICKET_SCHEMA: Schema = {
  type: "object",
  properties: {
    job_id: { type: "string" },
    status: { enum: ["running", "succeeded", "failed", "cancelled", "outcome_unknown"] },
    next: { type: "string" },
  },
  required: ["job_id", "status", "next"],
};
