import { idOf } from "../../contract/context.js";
import { Stop } from "../../contract/result.js";
import type { Invocation } from "../../core/code/define.js";
import { callerDigest, leaseMsOf } from "../../core/pipeline/call.js";
import { permit } from "../../core/pipeline/permissions.js";
import type { Services } from "../../core/services.js";
import { askToCancel, findJob, type JobRow } from "../../store/jobs.js";
import { pause, pollingPauses } from "../../util/signals.js";
import { pendingOf } from "./pending.js";
import { recover } from "./recover.js";
import { type JobStatus, statusOf } from "./status.js";

const MAX_CANCEL_WAIT_MS = 5000;

/** Another's job and one that never existed look the same. */
const notYours = () => new Stop("denied", "You have no job with this job_id.").by("job:owner");

async function ownJob(services: Services, id: string, { context }: Invocation): Promise<JobRow> {
  const { db, cipher } = await services.store.open();
  const job = await findJob(db, id);
  const caller = callerDigest(cipher, { app: idOf(context.app_id), user: idOf(context.user_id) });
  if (job?.caller !== caller) throw notYours();
  return job;
}

async function awaitJob(services: Services, first: JobRow, waitMs: number, signal: AbortSignal): Promise<JobStatus> {
  const store = await services.store.open();
  const deadline = Date.now() + waitMs;
  const pauses = pollingPauses();
  for (let job = first; ; ) {
    if (job.state === "running") await recover(services, job);
    job = (await findJob(store.db, job.id)) ?? job;
    const status = await statusOf(store, job);
    if (status.status !== "running" || Date.now() >= deadline || signal.aborted) return status;
    await pause(pauses.next().value, signal);
  }
}

export async function getJob(services: Services, id: string, waitMs: number, asking: Invocation): Promise<JobStatus> {
  const job = await ownJob(services, id, asking);
  const entry = services.registry.get(job.tool);
  if (!entry) throw notYours();
  permit(services, entry, asking.context);
  return awaitJob(services, job, waitMs, asking.signal);
}

/** Gives the job's status without its result, so that stopping one takes no right to its tool. */
export async function cancelJob(services: Services, id: string, asking: Invocation): Promise<JobStatus> {
  const job = await ownJob(services, id, asking);
  await askToCancel((await services.store.open()).db, job.id);
  pendingOf(services).jobs.get(job.id)?.abort();
  // Another process learns of it when it next renews its lease.
  const waitMs = Math.min(leaseMsOf(services) / 2 + 1000, MAX_CANCEL_WAIT_MS);
  const { result: _, ...status } = await awaitJob(services, { ...job, cancelled: 1 }, waitMs, asking.signal);
  return status;
}
