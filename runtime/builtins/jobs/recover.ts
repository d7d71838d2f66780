import { arrive } from "../../core/pipeline/arrive.js";
import { leaseMsOf } from "../../core/pipeline/call.js";
import type { Services } from "../../core/services.js";
import { dueJobs, endJob, type JobRow, takeJob } from "../../store/jobs.js";
import { callBack, callbackOf } from "./callback.js";
import { Job, type Resumable } from "./job.js";
import { fateOf } from "./status.js";

/** It may be the job itself that ends each process. */
const MAX_RESUMES = 3;

/** Sees to every job whose process has died, and to every callback that is owed. */
export async function recoverAll(services: Services): Promise<void> {
  const { db } = await services.store.open();
  for (const job of await dueJobs(db, await db.now())) {
    if (services.pending.isClosing) return;
    await recover(services, job).catch((error) => services.report(error));
  }
}

/** Resumes a job that nobody runs, if that is safe, and else ends it. */
export async function recover(services: Services, job: JobRow): Promise<void> {
  const { pending } = services;
  const store = await services.store.open();
  const { db, cipher } = store;
  const now = await db.now();
  // Another program may share the store, with other tools.
  if (job.lease_until >= now || pending.jobs.has(job.id) || !services.registry.get(job.tool)) return;
  if (job.state !== "running") return void pending.add(callBack(services, job.id));
  const fate = await fateOf(store, job);
  if (fate === "running") return;

  if (fate !== "lost" || job.sealed === null || job.cancelled || job.tries >= MAX_RESUMES) {
    const owesCallback = callbackOf(services, job.tool) !== undefined;
    const { sql, params } = endJob(job.id, job.call_id, owesCallback);
    if ((await db.run(sql, params)) > 0 && owesCallback) pending.add(callBack(services, job.id));
    return;
  }
  // It goes through every step again, so rights that were taken away in the meantime count.
  const { binding, ...request } = cipher.open<Resumable>(job.id, job.sealed);
  const arrival = arrive(services, { tool_name: job.tool, ...request }, false, {});
  if (await takeJob(db, job, arrival.id, now, now + leaseMsOf(services)))
    pending.add(new Job(arrival, { id: job.id, writeId: job.write_id, binding }).run());
}
