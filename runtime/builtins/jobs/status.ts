import type { JobState } from "../../contract/index.js";
import type { CallResult, ErrorCode, Failed } from "../../contract/result.js";
import { resultOfWrite, settleAdvice } from "../../core/pipeline/verdict.js";
import { forModel } from "../../core/results/views.js";
import { findCall, type SealedCall } from "../../store/calls.js";
import type { JobRow } from "../../store/jobs.js";
import type { OpenStore } from "../../store/open.js";
import { findWrite } from "../../store/writes.js";

export interface JobStatus {
  job_id: string;
  tool: string;
  status: JobState;
  /** What the call would have given. Absent while it runs. */
  result?: CallResult;
}

/** What came of a job's call. It is `lost` if that left no result and nothing else has decided the matter. */
export async function fateOf({ db, cipher }: OpenStore, job: JobRow): Promise<CallResult | "running" | "lost"> {
  // The write is read first: its end and its call's record are saved together.
  const write = job.write_id === null ? undefined : await findWrite(db, job.write_id);
  if (write?.state === "running") return "running";
  if (write?.state === "succeeded") return resultOfWrite(cipher, write);
  const row = await findCall(db, job.call_id);
  const result = row && cipher.open<SealedCall>(row.id, row.sealed).result;
  if (write === undefined) return result ?? "lost";
  const isInDoubt = result?.ok === false && result.error.code === "outcome_unknown";
  if (write.state === "unknown") return result && isInDoubt ? result : "lost";
  if (result && !isInDoubt && write.holder === job.call_id) return result;
  return failure(job, "upstream_error", "It has been found that this write was not applied.");
}

const failure = (job: JobRow, code: ErrorCode, message: string): Failed => ({
  ok: false,
  error: { code, message, retryable: code === "upstream_error" },
  call_id: job.id,
});

function lossOf(job: JobRow): Failed {
  if (job.write_id !== null) {
    const message = `The job was interrupted, and its write may or may not have been applied. ${settleAdvice(job.write_id)}`;
    return failure(job, "outcome_unknown", message);
  }
  return job.cancelled
    ? failure(job, "cancelled", "The job was cancelled, and changed nothing.")
    : failure(job, "upstream_error", "The job was interrupted, and changed nothing. Start it again.");
}

export async function statusOf(store: OpenStore, job: JobRow): Promise<JobStatus> {
  const named = { job_id: job.id, tool: job.tool };
  const fate = job.state === "running" ? "running" : await fateOf(store, job);
  if (fate === "running") return { ...named, status: "running" };
  const result = fate === "lost" ? lossOf(job) : forModel(fate);
  if (result.ok) {
    const { summary: _, ...whole } = result;
    return { ...named, status: "succeeded", result: whole };
  }
  const { code } = result.error;
  return { ...named, status: code === "cancelled" || code === "outcome_unknown" ? code : "failed", result };
}
