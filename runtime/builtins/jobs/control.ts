import { Stop } from "../../contract/result.js";
import { type Call, leaseMsOf } from "../../core/pipeline/call.js";
import { permit } from "../../core/pipeline/permissions.js";
import { findCall, type SealedCall } from "../../store/calls.js";
import { callerDigest } from "../../store/digests.js";
import { askToCancel, findJob, type JobRow } from "../../store/jobs.js";
import { pause, pollingPauses } from "../../util/signals.js";
import { recover } from "./recover.js";
import { type JobStatus, statusOf } from "./status.js";

const MAX_CANCEL_WAIT_MS = 5000;

/** Another's job and one that never existed look the same. */
const notYours = () => new Stop("denied", "You have no job with this job_id.").by("job:owner");

async function ownJob({ services, caller }: Call, id: string): Promise<JobRow> {
  const { db, cipher } = await services.store.open();
  const job = await findJob(db, id);
  if (job?.caller !== callerDigest(cipher, caller)) throw notYours();
  return job;
}

async function awaitJob({ services, signal }: Call, first: JobRow, waitMs: number): Promise<JobStatus> {
  const store = await services.store.open();
  const deadline = Date.now() + waitMs;
  const pauses = pollingPauses();
  for (let job = first; ; ) {
    if (job.state === "running") await recover(services, job);
    job = (await findJob(store.db, job.id)) ?? job;
    const status = await statusOf(store, job);
    if (status.status !== "running" || Date.now() >= deadline || signal?.aborted) return status;
    await pause(pauses.next().value, signal);
  }
}

export async function getJob(call: Call, id: string, waitMs: number): Promise<JobStatus> {
  const job = await ownJob(call, id);
  const entry = call.registry.get(job.tool);
  if (!entry) throw notYours();
  permit(call.services, entry, call.context);
  const status = await awaitJob(call, job, waitMs);
  // This call's record holds the result too, and a reply may quote a secret argument.
  const { db, cipher } = await call.services.store.connect();
  const row = status.result && (await findCall(db, status.result.call_id));
  if (row) call.trail.sensitive = cipher.open<SealedCall>(row.id, row.sealed).sensitive;
  return status;
}

/** Gives the job's status without its result, so that stopping one takes no right to its tool. */
export async function cancelJob(call: Call, id: string): Promise<JobStatus> {
  const { services } = call;
  const job = await ownJob(call, id);
  await askToCancel((await services.store.open()).db, job.id);
  services.pending.jobs.get(job.id)?.abort();
  // Another process learns of it when it next renews its lease.
  const waitMs = Math.min(leaseMsOf(services) / 2 + 1000, MAX_CANCEL_WAIT_MS);
  const { result: _, ...status } = await awaitJob(call, { ...job, cancelled: 1 }, waitMs);
  return status;
}
